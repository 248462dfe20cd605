version: 1
description: >-
  A partition that is being read has no leader for a moment, as during an election after a broker's crash.
tags: [refreshes-metadata]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {leaderless: {topic: orders, partition: 1}}, lasts: 1500ms}
  - wait: 1500ms
