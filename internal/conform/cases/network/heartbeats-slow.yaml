version: 1
description: >-
  An overloaded coordinator takes longer to answer a heartbeat than the interval between two.
tags: [paced-by-heartbeat]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: slow, match: {client: a, step: heartbeating, times: 3}, phase: after, effect: {delay: 250ms}}
  - await: {hit: slow, nth: 3}
