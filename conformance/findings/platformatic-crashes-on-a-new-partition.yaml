version: 1
description: >-
  A topic grows while the client's metadata is cached, for the 5 s that are the library's default.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: consumer, session_timeout: 6s, heartbeat: 500ms, metadata_refresh: 5s}
clients: [a]
steps:
  - produce: 1
  - start: a
  - await: drained
  - inject: {effect: {add_partitions: {topic: orders, partitions: 1}}}
  - await: stable
