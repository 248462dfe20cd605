version: 1
description: >-
  Commits that arrive while a slow leader is assigning are refused as REBALANCE_IN_PROGRESS, and any retry meets a new
  generation.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 6}]
clients: [a, {name: peer, builtin: true}, {name: newcomer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: peer, apis: SyncGroup, times: 2}, effect: {delay: 600ms}}
  - inject: {match: {client: a, step: committing, times: 1, when: {step: rebalance-started}}, effect: {error: REBALANCE_IN_PROGRESS}, optional: true}
  - start: newcomer
  - await: stable
