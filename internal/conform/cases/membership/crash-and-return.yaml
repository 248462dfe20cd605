version: 1
description: >-
  A supervisor restarts a killed process at once, while its old member is still in the group.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - crash: a
  - start: a
  - await: stable
