version: 1
description: >-
  A member is told to stop while the group waits for a slow peer.
topics: [{name: orders, partitions: 4}]
clients: [a, b, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: [b, peer]
  - await: stable
  - inject: {name: slow, match: {client: peer, step: releasing}, effect: {hold: true}, lasts: 1s, optional: true}
  - stop: b
  - stop: a
  - start: a
  - await: stable
