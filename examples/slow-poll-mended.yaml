# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The consumer of slow-poll.yaml takes fewer records a poll, and keeps its place.

topics: [orders]
defaults:
  session_timeout: 30s
  max_poll_interval: 2s
  time_per_record: 100ms
  records_per_poll: 2
clients: [worker]

steps:
  - produce: 25
  - start: worker
  - await: drained

expect:
  no_hazards: [member-lost, duplicates]
