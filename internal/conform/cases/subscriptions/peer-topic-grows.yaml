version: 1
description: >-
  A topic that only a peer of another library reads gains a partition, while the client leads the group.
tags: [watches-topics]
topics: [{name: orders, partitions: 1}, {name: refunds, partitions: 1}]
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - wait: 1s
  - inject: {effect: {add_partitions: {topic: refunds, partitions: 1}}}
  - await: stable
