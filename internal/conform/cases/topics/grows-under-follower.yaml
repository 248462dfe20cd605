version: 1
description: >-
  Partitions are added while another library leads the group, so the client may be assigned one before it has seen it.
tags: [watches-topics]
topics: [{name: orders, partitions: 2}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: stable
  - await: {step: committing, client: a}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 4}}}
  - await: stable
