version: 1
description: >-
  A partition gets a new leader, as in a reassignment or a rolling restart.
topics: [{name: orders, partitions: 3}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {move_leader: {topic: orders, partition: 0}}}
  - await: {step: committing, client: a}
  - inject: {effect: {move_leader: {topic: orders, partition: 0}}}
