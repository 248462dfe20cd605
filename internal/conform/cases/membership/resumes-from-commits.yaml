version: 1
description: >-
  A group has stored offsets in the middle of each partition, as after any restart. Reading must go on from there.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: 30
  - set_offsets: {to: [3, 7, 10]}
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
