version: 1
description: >-
  A new member's connection to the coordinator pauses for longer than a session, just as it asks for its offsets.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: consumer, session_timeout: 6s}
clients: [a]
steps:
  - produce: 1
  - inject: {name: paused, match: {client: a, apis: OffsetFetch, times: 1}, effect: {delay: 9s}}
  - start: a
  - await: {hit: paused}
  - wait: 9s
