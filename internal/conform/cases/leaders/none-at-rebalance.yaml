version: 1
description: >-
  One partition is offline during a rebalance, and comes back later. The rest must be read meanwhile, and it
  afterwards.
tags: [fleeting, refreshes-metadata, paced-by-heartbeat]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {partition: 0, rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - inject: {name: offline, effect: {leaderless: {topic: orders, partition: 1}}}
  - wait: 500ms
  - stop: peer
  - wait: 1s
  - remove: offline
