version: 1
description: A static member that restarts between two cooperative rounds gets its assignment back with no rebalance, so nobody asks for the second.
topics: [{name: orders, partitions: 2}]
defaults: {protocol: cooperative, static: true}
clients: [alice, bob]
steps:
  - start: alice
  - await: stable
  - inject: {name: first-round, match: {client: alice, apis: [SyncGroup], times: 1}, phase: after, effect: {hold: true}}
  - start: bob
  - await: {hit: first-round}
  - crash: alice
  - start: alice
  - wait: 1s
expect: {violated: [every-partition-gets-an-owner], may_violate: [pauses-are-bounded]}
