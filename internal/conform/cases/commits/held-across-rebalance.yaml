version: 1
description: >-
  A commit is still in a broker's queue when a rebalance begins.
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: held, match: {client: a, step: committing, times: 1}, effect: {delay: 1s}}
  - await: {hit: held}
  - start: peer
  - await: stable
  - stop: peer
  - await: stable
