# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The mended service with a fast handler takes 1,000 records a second, and one
  consumer is killed at the worst moment. Nothing is lost, and one batch at most
  is repeated. Only the dead member's partitions wait, for its session timeout.

topics:
  - {name: payments, partitions: 12}
defaults: {group: payments, protocol: cooperative, static: true, commit: sync, records_per_poll: 20, session_timeout: 2s}
clients: [worker-1, worker-2, worker-3]

steps:
  - start: all
  - await: stable
  - produce: {rate: 1000}
  - await: {processed: 300}
  # worker-3 has processed a batch, and its commit never arrives.
  - inject: {name: last-commit, match: {client: worker-3, step: committing}, effect: {stall: true}}
  - await: {hit: last-commit}
  - crash: worker-3
  - await: stable

expect:
  hazards: duplicates
