version: 1
description: >-
  The group's leader is another library, as while a service is being rewritten.
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: stable
  - await: {step: committing, client: a}
  - stop: peer
  - await: stable
