version: 1
description: >-
  A peer that speaks KIP-848 joins a classic group, and leaves again. The coordinator converts the group each time,
  under the client.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true, protocol: consumer}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - await: {step: committing, client: a}
  - stop: peer
  - await: stable
