# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  With KIP-848, a and b have two partitions each when c joins. One partition
  moves, and the other three never pause. Compare --protocol eager.

topics:
  - {name: orders, partitions: 4}
defaults: {protocol: consumer, heartbeat: 500ms, session_timeout: 10s}
clients: [a, b, c]

steps:
  - start: [a, b]
  - await: stable
  - produce: 4
  - await: drained
  - start: c
  - await: stable
