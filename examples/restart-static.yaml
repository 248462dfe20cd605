# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Three consumers with group.instance.id restart in turn. Each is back within its
  session timeout and gets its own partitions again, with no rebalance. (With
  cooperative-sticky, a franz-go leader asks for one when it restarts.)

topics:
  - {name: orders, partitions: 6}
defaults: {protocol: eager, static: true, session_timeout: 30s}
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
