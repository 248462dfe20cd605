# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The record of poison-record.yaml goes to a dead-letter topic after three tries,
  and the partition moves on.

topics: [orders, dead-letters]
defaults: {commit: sync, fail_on: "^poison$", tries: 3, dead_letter: dead-letters}
clients: [worker]

steps:
  - produce: {records: [a, b, c, poison, d, e]}
  - start: worker
  - await: drained

expect:
  no_hazards: [stuck-partition, duplicates]
