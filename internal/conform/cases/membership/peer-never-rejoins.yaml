version: 1
description: >-
  A peer is stuck in its handler, so the coordinator keeps the client's JoinGroup waiting for the whole rebalance
  timeout.
tags: [eager, cooperative, paced-by-rebalance]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: stuck, builtin: true, session_timeout: 1m, rebalance_timeout: 1s}, {name: newcomer, builtin: true, rebalance_timeout: 1s}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: stuck
  - await: stable
  - inject: {name: busy, match: {client: stuck, step: releasing}, effect: {hold: true}}
  - start: newcomer
  - await: {step: member-removed, client: stuck}
  - remove: busy
  - await: stable
