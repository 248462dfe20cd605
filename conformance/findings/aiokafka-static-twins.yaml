version: 1
description: >-
  A second process starts with the instance id of one that still runs. The first should be fenced, and end.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: eager, session_timeout: 6s, heartbeat: 500ms, instance_id: one}
clients: [a, b]
steps:
  - start: a
  - await: stable
  - start: b
  - wait: 10s
expect: {may_exit: all}
