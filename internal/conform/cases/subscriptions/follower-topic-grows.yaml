version: 1
description: >-
  A topic that only a follower reads gains a partition. In a classic group only the leader can have it assigned.
tags: [watches-topics]
topics: [{name: orders, partitions: 1}, {name: refunds, partitions: 1}]
clients: [a, {name: b, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - wait: 1s
  - inject: {effect: {add_partitions: {topic: refunds, partitions: 1}}}
  - await: stable
