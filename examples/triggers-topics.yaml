# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A changed subscription, a new topic that matches a pattern and added partitions
  each cause a rebalance, and the report names each.

topics:
  - {name: orders, partitions: 2}
  - refunds
  - {name: orders-eu, absent: true}
clients:
  - {name: by-name, topics: orders}
  - {name: by-pattern, pattern: "orders.*"}

steps:
  - start: all
  - await: stable

  - resubscribe: {client: by-name, topics: [orders, refunds]}
  - produce: {topic: refunds, count: 1}
  - await: drained

  - inject: {name: new-topic, effect: {create_topic: {topic: orders-eu, partitions: 1}}}
  - produce: {topic: orders-eu, count: 1}
  - await: drained

  - inject: {name: more-partitions, effect: {add_partitions: {topic: orders, partitions: 2}}}
  - await: stable
