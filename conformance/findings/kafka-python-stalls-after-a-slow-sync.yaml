version: 1
description: >-
  A topic grows, so the leader rejoins, and the reply to its SyncGroup takes longer than one call to poll.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: eager, session_timeout: 6s, heartbeat: 200ms, rebalance_timeout: 12s}
clients: [a]
steps:
  - produce: 1
  - start: a
  - await: drained
  - inject: {name: slow, match: {apis: SyncGroup, times: 1}, phase: after, effect: {delay: 500ms}}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 1}}}
  - await: {hit: slow}
  - wait: 500ms
