# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A consumer processes a batch, commits it and then crashes. Its successor
  neither loses nor repeats a record.

topics: [orders]
defaults:
  commit: sync                # Or auto, async, async-then-sync.
clients: [first, second]
promises: {processes_once: true}

steps:
  - produce: 10
  - start: first
  - await: drained
  - crash: first
  - start: second
  - produce: 10
