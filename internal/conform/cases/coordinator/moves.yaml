version: 1
description: >-
  The group's partition of the offsets topic gets a new leader, as in every rolling restart of the brokers.
topics: [{name: orders, partitions: 3}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {move_coordinator: {group: group}}}
  - await: {step: heartbeating, client: a, nth: 3}
