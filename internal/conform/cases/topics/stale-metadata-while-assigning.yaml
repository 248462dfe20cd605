version: 1
description: >-
  Just as the leader assigns, it asks a broker that has not yet heard of the topic's last partition.
tags: [eager, cooperative, refreshes-metadata]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - inject: {name: stale, match: {client: a, apis: Metadata, topic: orders, partition: 2, times: 1, when: {step: releasing, client: a}}, effect: {omit: true}, optional: true}
  - start: a
  - await: stable
  - wait: 1s
