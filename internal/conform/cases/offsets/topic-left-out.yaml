version: 1
description: >-
  The reply to OffsetFetch leaves out a topic that has no stored offsets, as services that speak Kafka's protocol
  have.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - inject: {name: omitted, match: {client: a, apis: OffsetFetch, topic: orders, times: 1}, effect: {omit: true}}
  - start: a
  - await: {hit: omitted}
