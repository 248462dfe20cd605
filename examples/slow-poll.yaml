# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A batch outlasts max.poll.interval.ms while heartbeats go on. The member loses
  its partitions by the poll timer, long before its session could time out.

topics: [orders]
defaults:
  session_timeout: 30s
  max_poll_interval: 2s       # franz-go has no poll timer; the built-in consumer adds Java's.
  time_per_record: 100ms
  records_per_poll: 500
clients: [worker]

steps:
  - produce: 25               # One batch of 2.5 s.
  - start: worker
  - await: drained

expect:
  violated: members-are-not-lost-in-calm
