version: 1
description: >-
  Members that use the round-robin assignor join and leave, as in any deployment.
tags: [eager]
topics: [{name: orders, partitions: 5}]
defaults: {assignor: roundrobin}
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - stop: a
  - await: stable
