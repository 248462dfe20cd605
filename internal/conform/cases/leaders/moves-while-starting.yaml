version: 1
description: >-
  A partition gets a new leader between the client's Metadata lookup and its first read.
topics: [{name: orders, partitions: 3}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - inject: {name: moved, match: {client: a, apis: [ListOffsets, Fetch]}, effect: {move_leader: {topic: orders, partition: 0}}}
  - start: a
  - await: {hit: moved}
