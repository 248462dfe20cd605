version: 1
description: >-
  Every replica of one partition is offline when the client starts. It must read the others, and must not keep the
  group rebalancing.
tags: [fleeting, must-go-on, paced-by-session]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {partition: 0, rate: 20}
  - inject: {name: offline, effect: {leaderless: {topic: orders, partition: 1}}}
  - start: a
  - await: {step: delivered, client: a}
  - await: {step: assigned, client: a, nth: 10, timeout: 10s, optional: true}
  - stop: a
  - remove: offline
  - start: a
  - await: stable
