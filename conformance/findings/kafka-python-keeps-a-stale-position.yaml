version: 1
description: >-
  The client is timed out in the middle of a rebalance. A peer reads its partitions, and then gives one back.
topics: [{name: orders, partitions: 2}]
defaults: {protocol: eager, session_timeout: 6s}
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: late, match: {client: a, apis: JoinGroup, times: 1}, phase: after, effect: {delay: 9s}}
  - inject: {match: {client: a, apis: Fetch}, effect: {delay: 700ms}}
  - start: peer
  - await: {hit: late}
  - wait: 9s
  - await: stable
  - await: {step: committing, client: a}
