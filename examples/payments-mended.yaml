# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The service of payments-as-deployed.yaml, mended. The same backlog and the same
  failing payments lose nothing, repeat nothing and cost no member its place.

topics:
  - {name: payments, partitions: 12, value: "payment {n}"}
  - dead-letters
defaults:                     # Times are a hundredth of production's.
  group: payments
  protocol: cooperative
  static: true
  commit: sync                # After processing.
  records_per_poll: 20        # The slowest batch, 1.6 s, fits in the poll interval.
  time_per_record: 20ms
  max_time_per_record: 80ms
  max_poll_interval: 3s
  fail_on: "13$"
  tries: 3
  dead_letter: dead-letters
clients: [worker-1, worker-2]

steps:
  - start: all
  - await: stable
  - produce: 192
  - await: drained

expect:
  no_hazards: [duplicates, member-lost]
