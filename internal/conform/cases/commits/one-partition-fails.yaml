version: 1
description: >-
  The coordinator has not yet heard of a partition, and refuses it alone in a commit that names several.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: refused, match: {client: a, step: committing, topic: orders, partition: 1, times: 2}, effect: {error: UNKNOWN_TOPIC_OR_PARTITION}}
  - await: {hit: refused, nth: 2}
