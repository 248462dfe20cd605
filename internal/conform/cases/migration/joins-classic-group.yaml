version: 1
description: >-
  The client is the first to speak KIP-848 in a classic group, as at the start of an upgrade.
tags: [consumer]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true, protocol: eager}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: stable
  - stop: peer
  - await: stable
