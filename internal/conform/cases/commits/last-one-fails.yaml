version: 1
description: >-
  The coordinator is unavailable for the last commit before a topic falls idle. No new record will cause another.
topics: [{name: orders, partitions: 1}]
skip_probe: true
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - produce: {rate: 0}
  - await: drained
  - inject: {name: refused, match: {client: a, step: committing, times: 1}, effect: {error: COORDINATOR_NOT_AVAILABLE}}
  - produce: 1
  - await: {hit: refused}
