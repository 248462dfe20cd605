# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  One member overruns its poll interval on every record. Each time it leaves,
  comes back and rebalances the group.

topics:
  - {name: orders, partitions: 2}
clients:
  - steady
  - {name: slow, time_per_record: 800ms, max_poll_interval: 400ms, rebalance_timeout: 5s, records_per_poll: 1}

steps:
  - start: all
  - await: stable
  - produce: {rate: 20}
  - await: {step: leaving, client: slow, nth: 5}
  - stop: slow

expect:
  violated: members-are-not-lost-in-calm
  may_violate: rebalances-stop
  hazards: rebalance-rate
