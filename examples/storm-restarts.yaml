# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  One instance keeps coming and going, as under a failing health check, and the
  group rebalances each time.

topics:
  - {name: orders, partitions: 2}
clients: [steady, unhealthy]

steps:
  - start: all
  - await: stable
  - stop: unhealthy
  - await: stable
  - start: unhealthy
  - await: stable
  - stop: unhealthy
  - await: stable
  - start: unhealthy
  - await: stable
  - stop: unhealthy
  - await: stable
  - start: unhealthy
  - await: stable
  - stop: unhealthy
  - await: stable
  - start: unhealthy
  - await: stable

expect:
  hazards: rebalance-rate
