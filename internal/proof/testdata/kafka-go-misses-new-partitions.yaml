version: 1
description: The partition watcher takes its first count after the assignment, so it never sees a partition added in between.
tags: [kafka-go]
topics: [orders]
promises: {poll_gap: 1s, metadata_refresh: 1s}
clients: [{name: alice, protocol: eager, session_timeout: 3s, heartbeat: 250ms}]
steps:
  - inject: {name: grow, match: {apis: [SyncGroup]}, effect: {add_partitions: {topic: orders, partitions: 1}}}
  - start: alice
  - await: {hit: grow}
expect: {violated: [every-partition-gets-an-owner]}
