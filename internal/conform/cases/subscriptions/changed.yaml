version: 1
description: >-
  A member comes back with another topic, and the one that it read falls to its peer.
topics: [{name: orders, partitions: 2}, {name: refunds, partitions: 2}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - resubscribe: {client: a, topics: refunds}
  - await: stable
