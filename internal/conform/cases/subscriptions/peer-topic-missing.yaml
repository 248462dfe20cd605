version: 1
description: >-
  A peer subscribes to a topic that does not exist, as after a typing mistake. The client's own topic must still be
  assigned.
tags: [fleeting]
topics: [{name: orders, partitions: 2}, {name: refunds, absent: true}]
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
