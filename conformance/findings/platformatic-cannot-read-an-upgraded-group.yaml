version: 1
description: >-
  A classic member joins a group that already speaks KIP-848.
topics: [{name: orders, partitions: 2}]
clients: [{name: a, protocol: eager}, {name: peer, builtin: true, protocol: consumer}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: stable
