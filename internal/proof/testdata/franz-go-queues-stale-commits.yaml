version: 1
description: Commits queue behind a slow one. Once their partition has moved, each is refused as stale and holds the rest up for 500 ms.
topics: [{name: orders, partitions: 2}]
defaults: {builtin: true, protocol: consumer, commit: async}
clients: [alice, bob]
steps:
  - start: all
  - await: stable
  - inject: {name: loading, match: {client: alice, apis: [OffsetCommit]}, effect: {error: COORDINATOR_LOAD_IN_PROGRESS}}
  - produce: {rate: 20}
  - wait: 3s
  - inject: {effect: {rebalance: {group: group}}}
  - wait: 500ms
  - remove: loading
expect: {violated: [commits-catch-up]}
