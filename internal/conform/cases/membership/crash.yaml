version: 1
description: >-
  A member is killed, as by the kernel or a lost node, and says no goodbye. Its partitions move when its session ends.
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - crash: a
  - await: stable
