# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  The pool of parallel-highest.yaml commits only the finished prefix. The
  successor starts at record 2, and repeats the three that had overtaken it.

topics: [orders]
defaults: {commit: sync, workers: 3}
clients:
  - {name: first, fail_on: "^2$"}   # One worker keeps retrying record 2.
  - second

steps:
  - produce: 6
  - start: first
  - await: {processed: 5}
  - crash: first
  - start: second
  - await: drained

expect:
  hazards: duplicates
