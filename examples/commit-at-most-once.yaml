# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A consumer commits a batch before it has processed it, and crashes. Its
  successor starts after the batch, so those ten records are lost.

topics: [orders]
defaults:
  commit: before-processing   # auto-on-delivery loses them too.
clients: [first, second]

steps:
  - start: first
  - block: first              # Its handler will hang on the first record.
  - produce: 10
  - await: drained
  - crash: first
  - start: second

expect:
  violated: no-records-skipped
