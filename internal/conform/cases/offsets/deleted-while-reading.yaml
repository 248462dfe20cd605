version: 1
description: >-
  Retention overtakes a slow reader, whose next Fetch is out of range.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: slow, match: {client: a, apis: Fetch}, effect: {hold: true}}
  - await: {hit: slow}
  - produce: 20
  - inject: {effect: {advance_log_start: {topic: orders, partition: 0, offset: -1}}}
  - remove: slow
