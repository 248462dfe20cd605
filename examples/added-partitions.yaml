# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A topic of keyed records grows. The new partitions are assigned and read from
  their start, and some keys now go to another partition than before.

topics:
  - {name: orders, partitions: 2}
defaults: {reset: earliest}
clients: [a, b]

steps:
  - start: all
  - await: stable
  - produce: &customers
      records: [{key: ann, value: x}, {key: bob, value: x}, {key: cy, value: x}, {key: di, value: x}, {key: ed, value: x}]
  - inject: {effect: {add_partitions: {topic: orders, partitions: 2}}}
  - produce: *customers
  - await: drained

expect:
  no_hazards: reset-skipped-records
