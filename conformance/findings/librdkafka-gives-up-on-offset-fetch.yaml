version: 1
description: >-
  The first OffsetFetch reaches a broker that has just handed the group over.
topics: [{name: orders, partitions: 1}]
clients: [a]
steps:
  - produce: 1
  - inject: {name: moved, match: {client: a, apis: OffsetFetch, times: 1}, effect: {error: NOT_COORDINATOR}}
  - start: a
  - await: {hit: moved}
