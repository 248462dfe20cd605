# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  With auto.offset.reset=latest, records that reach a new partition before it is
  assigned are never read. Kafka permits that, so it is a hazard.

topics: [orders]
defaults: {reset: latest, session_timeout: 30s, request_timeout: 30s}
clients: [worker]

steps:
  - set_offsets: {to: [0]}
  - start: worker
  - await: stable
  # The producer learns of the new partition before the consumer does.
  - inject: {name: unaware, match: {client: worker}, effect: {hold: true}, optional: true}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 1}}}
  - produce: {partition: 1, count: 5}
  - remove: unaware
  - await: stable

expect:
  hazards: reset-skipped-records
