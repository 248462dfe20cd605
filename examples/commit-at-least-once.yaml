# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A consumer processes a batch and crashes before its commit arrives. Nothing is
  lost, and its successor processes those ten records again.

topics: [orders]
defaults:
  commit: sync                # Or auto, async, async-then-sync.
clients: [first, second]

steps:
  - inject: {name: lost-commit, match: {client: first, step: committing}, effect: {stall: true}}
  - produce: 10
  - start: first
  - await: {processed: 10}
  - await: {hit: lost-commit}
  - crash: first
  - start: second
  - await: drained

expect:
  hazards: duplicates
