version: 1
description: >-
  A topic is created whose name matches the client's pattern.
tags: [refreshes-metadata]
topics: [{name: orders, partitions: 2}, {name: orders-eu, absent: true}]
defaults: {pattern: orders.*}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {create_topic: {topic: orders-eu, partitions: 2}}}
  - await: stable
