version: 1
description: >-
  An operator adds partitions to a topic that is being read.
tags: [watches-topics]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 2}}}
  - await: stable
