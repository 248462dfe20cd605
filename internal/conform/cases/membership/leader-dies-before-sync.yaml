version: 1
description: >-
  The leader is killed between JoinGroup and SyncGroup. The client's SyncGroup waits, and is then refused.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: peer
  - await: stable
  - inject: {name: unsent, match: {client: peer, apis: SyncGroup}, effect: {stall: true}}
  - start: a
  - await: {hit: unsent}
  - crash: peer
  - await: stable
