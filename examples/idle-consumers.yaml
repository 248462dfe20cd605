# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Ten consumers share six partitions. Four get nothing, which is reported and is
  no violation.

topics:
  - {name: orders, partitions: 6}
clients: [c0, c1, c2, c3, c4, c5, c6, c7, c8, c9]

steps:
  - start: all
  - await: stable
  - produce: 60
