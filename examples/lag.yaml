# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A consumer stalls while records keep coming, so its lag grows to 30 in one
  partition and 5 in the other. Then it catches up.

topics:
  - {name: orders, partitions: 2}
clients: [worker]

steps:
  - start: worker
  - produce: 20
  - await: drained
  - block: worker
  - produce: {partition: 0, count: 30}
  - produce: {partition: 1, count: 5}
  - unblock: worker
  - await: drained
