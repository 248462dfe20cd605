version: 1
description: >-
  Nothing happens to a group of two but a rebalance and time, as on most days. Each member must leave the other's
  partitions alone, and no refresh or timer may start another rebalance.
tags: [fleeting, paced-by-heartbeat]
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - wait: 2500ms
