version: 1
description: >-
  The oldest member, which leads a classic group, is shut down, and a follower must take over.
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - stop: a
  - await: stable
