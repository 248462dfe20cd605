version: 1
description: >-
  A static leader is restarted with no rebalance, and a peer's topic then grows. The new process has never assigned,
  and must notice all the same.
tags: [eager, cooperative, watches-topics, static-leader]
topics: [{name: orders, partitions: 2}, {name: refunds, partitions: 1}]
defaults: {static: true}
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - crash: a
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {add_partitions: {topic: refunds, partitions: 1}}}
  - await: stable
