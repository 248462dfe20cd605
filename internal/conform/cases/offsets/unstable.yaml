version: 1
description: >-
  A transaction has offsets pending for one partition, so the coordinator asks the client to look again.
tags: [stable-offsets]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: 30
  - set_offsets: {to: [4, 4, 4]}
  - produce: {rate: 20}
  - inject: {name: pending, match: {client: a, apis: OffsetFetch, topic: orders, partition: 1, times: 2}, effect: {error: UNSTABLE_OFFSET_COMMIT}}
  - start: a
  - await: {hit: pending, nth: 2}
