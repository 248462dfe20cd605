version: 1
description: >-
  A member gets no partition, and must stay in the group so as to take over when the owner leaves.
topics: [{name: orders, partitions: 1}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - wait: 500ms
  - stop: a
  - await: stable
