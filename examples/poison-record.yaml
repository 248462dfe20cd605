# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  One record always fails and is retried for ever, so its partition is stuck
  behind it while the group looks healthy.

topics: [orders]
defaults: {commit: sync, fail_on: "^poison$"}
clients: [worker]

steps:
  - produce: {records: [a, b, c, poison, d, e]}
  - start: worker
  - await: {step: delivered, nth: 5}   # It fetches the same record again and again.
  - stop: worker

expect:
  hazards: stuck-partition
