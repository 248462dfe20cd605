version: 1
description: >-
  A static member is restarted within its session, and takes its old place.
topics: [{name: orders, partitions: 4}]
defaults: {static: true}
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - restart: a
  - await: stable
expect: {may_exit: a}
