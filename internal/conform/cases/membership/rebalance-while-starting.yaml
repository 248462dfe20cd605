version: 1
description: >-
  Another member joins while the client is still looking up the offsets of its first assignment.
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: 20
  - set_offsets: {to: [2, 2, 2, 2]}
  - produce: {rate: 20}
  - inject: {name: slow, match: {client: a, apis: OffsetFetch, times: 1}, phase: after, effect: {hold: true}}
  - start: a
  - await: {hit: slow}
  - start: peer
  - wait: 500ms
  - remove: slow
  - await: stable
  - stop: peer
  - await: stable
