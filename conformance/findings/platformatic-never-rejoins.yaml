version: 1
description: >-
  A standby member is cut off for longer than its session. Later the active member leaves.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: consumer, session_timeout: 6s, heartbeat: 500ms}
clients: [a, {name: peer, builtin: true}]
steps:
  - start: peer
  - await: stable
  - start: a
  - await: stable
  - inject: {match: {client: a, step: heartbeating, times: 1}, effect: {delay: 8s}}
  - wait: 9s
  - stop: peer
