# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The five members of initial-delay.yaml start with no initial delay, and the
  group rebalances as each arrives.

settings: {group.initial.rebalance.delay.ms: 0}
topics:
  - {name: orders, partitions: 10}
clients: [a, b, c, d, e]

steps:
  - start: a
  - wait: 200ms
  - start: b
  - wait: 200ms
  - start: c
  - wait: 200ms
  - start: d
  - wait: 200ms
  - start: e
  - await: stable
