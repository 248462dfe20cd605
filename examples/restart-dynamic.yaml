# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Three consumers without group.instance.id restart in turn. Every stop and every
  start rebalances the group.

topics:
  - {name: orders, partitions: 6}
clients: [worker-1, worker-2, worker-3]

steps:
  - start: all
  - await: stable
  - produce: {rate: 50}
  - restart: worker-1
  - await: stable
  - restart: worker-2
  - await: stable
  - restart: worker-3
  - await: stable
