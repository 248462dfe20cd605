version: 1
description: >-
  One member reads what was written before it started and while it runs, and then stops. Every deployment does this.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: 30
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - stop: a
  - start: a
  - await: stable
