# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A payments service takes 500 slow records a poll, commits automatically and
  skips the payments that fail. Lag ends at zero, yet some were never made. Live
  consumers overrun their poll interval, so others were made twice.

settings: {group.initial.rebalance.delay.ms: 300}
topics:
  - {name: payments, partitions: 12, value: "payment {n}"}
defaults:                     # Times are a hundredth of production's.
  group: payments
  protocol: eager
  commit: auto
  commit_interval: 100ms      # 5 s would be 50 ms, which is below franz-go's least.
  records_per_poll: 500
  time_per_record: 20ms       # 2 to 8 s
  max_time_per_record: 80ms
  max_poll_interval: 3s       # 300 s
  session_timeout: 30s        # Not scaled, so that it plays no part.
  fail_on: "13$"              # The handler fails on payments 13 and 113,
  tries: 1                    # and the loop goes on.
clients: [worker-1, worker-2]

steps:
  - produce: 192              # A backlog of about 5 s for each.
  - start: all
  - await: drained
  - stop: all

expect:
  violated: [no-records-skipped, members-are-not-lost-in-calm]
  may_violate: rebalances-stop
  hazards: duplicates
