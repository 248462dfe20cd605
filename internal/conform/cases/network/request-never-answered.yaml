version: 1
description: >-
  One connection to the coordinator goes dead without being closed, so only the client's own timeout can end the wait.
tags: [paced-by-session]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: dead, match: {client: a, step: heartbeating, times: 1}, effect: {stall: true}}
  - await: {hit: dead}
  - await: {step: assigned, client: a, timeout: 8s, optional: true}
