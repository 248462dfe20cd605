version: 1
description: >-
  An assignment is held up for longer than the client may go without polling, so its own timer may fire just as the
  join completes.
tags: [paced-by-rebalance]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: late, match: {client: a, step: assigned, times: 1}, phase: after, effect: {delay: 5200ms}}
  - start: peer
  - await: {hit: late}
  - wait: 5200ms
  - await: stable
