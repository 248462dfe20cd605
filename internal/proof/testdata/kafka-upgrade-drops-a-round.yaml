version: 1
description: A static member that comes back under KIP-848 converts its group with no new epoch, so the second cooperative round never happens.
topics: [{name: orders, partitions: 2}]
defaults: {protocol: cooperative, static: true}
clients: [alice, bob]
steps:
  - start: alice
  - await: stable
  - inject: {name: second-join, match: {client: alice, apis: [JoinGroup], nth: 2}, effect: {delay: 1s}}
  - start: bob
  - await: {hit: second-join}
  - crash: bob
  - {start: bob, with: {protocol: consumer, assignor: uniform}}
  - wait: 2s
expect: {violated: [every-partition-gets-an-owner], may_violate: [pauses-are-bounded]}
