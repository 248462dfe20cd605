version: 1
description: >-
  A cooperative-sticky group that has rebalanced gets its first KIP-848 member, as in a rolling upgrade.
topics: [{name: orders, partitions: 2}]
defaults: {protocol: cooperative}
clients: [a, b]
steps:
  - start: a
  - await: stable
  - start: b
  - await: stable
  - {restart: a, with: {protocol: consumer}}
  - await: stable
