version: 1
description: >-
  The client joins a group that already speaks KIP-848, as in a rollback.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true, protocol: consumer}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: stable
