version: 1
description: >-
  The reply to OffsetFetch leaves one partition out, with no error. Apache Kafka does not do this, but hosted services
  that speak its protocol have.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - inject: {name: omitted, match: {client: a, apis: OffsetFetch, topic: orders, partition: 1, times: 1}, effect: {omit: true}}
  - start: a
  - await: {hit: omitted}
