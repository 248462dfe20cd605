version: 1
description: >-
  The reply to ListOffsets leaves one partition out, as a proxy that splits requests among brokers can.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - inject: {name: omitted, match: {client: a, apis: ListOffsets, topic: orders, partition: 1, times: 1}, effect: {omit: true}}
  - start: a
  - await: {hit: omitted}
