# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Five members of a classic group start within Kafka's initial delay of 3 s, and
  one rebalance serves them all.

settings: {group.initial.rebalance.delay.ms: 3000}
defaults: {rebalance_timeout: 10s}   # The delay never runs past this.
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
