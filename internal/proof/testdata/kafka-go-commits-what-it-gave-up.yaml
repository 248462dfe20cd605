version: 1
description: Messages fetched before a rebalance are committed after it, under the new generation, whoever owns them by then.
tags: [kafka-go]
topics: [{name: orders, partitions: 4}]
defaults: {protocol: eager, session_timeout: 3s, heartbeat: 250ms, commit_interval: 250ms}
clients: [alice, bob]
steps:
  - start: alice
  - await: stable
  - produce: {rate: 2000}
  - start: bob
  - await: stable
  - restart: bob
  - await: stable
  - restart: bob
  - await: stable
  - wait: 1s
expect: {violated: [only-the-owner-commits]}
