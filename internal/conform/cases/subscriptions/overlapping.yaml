version: 1
description: >-
  A new version of a service reads one more topic than the old one, which still leads the group.
topics: [{name: orders, partitions: 3}, {name: refunds, partitions: 3}]
clients: [a, {name: b, topics: [orders, refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - stop: a
  - await: stable
