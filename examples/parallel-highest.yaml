# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A pool finishes records out of order and commits the highest offset done. At a
  crash record 2 is still in hand, below the commit, and is lost.

topics: [orders]
defaults: {commit: sync, workers: 3, commit_highest: true}
clients:
  - {name: first, fail_on: "^2$"}   # One worker keeps retrying record 2.
  - second

steps:
  - produce: 6
  - start: first
  - await: drained
  - crash: first
  - start: second

expect:
  violated: no-records-skipped
