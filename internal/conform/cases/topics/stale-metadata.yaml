version: 1
description: >-
  A broker that has just restarted does not know the topic yet, and says so twice.
tags: [refreshes-metadata]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: stale, match: {client: a, apis: Metadata, topic: orders, times: 2}, effect: {error: UNKNOWN_TOPIC_OR_PARTITION}}
  - await: {hit: stale, nth: 2}
  - wait: 1s
