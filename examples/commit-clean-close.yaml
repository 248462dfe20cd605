# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A consumer is shut down in the middle of a batch, and commits what it has done
  before it leaves. Its successor neither loses nor repeats a record.

topics: [orders]
defaults:
  commit: async-then-sync     # Or auto, sync. With plain async the last commit may not arrive.
  time_per_record: 20ms
clients: [first, second]
promises: {processes_once: true}

steps:
  - produce: 40
  - start: first
  - await: {processed: 5}
  - stop: first
  - start: second
  - await: drained
