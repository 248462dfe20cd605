version: 1
description: >-
  Three members start at once, as in a deployment, so their first joins overlap.
topics: [{name: orders, partitions: 6}]
clients: [a, b, c]
steps:
  - produce: {rate: 20}
  - start: all
  - await: stable
