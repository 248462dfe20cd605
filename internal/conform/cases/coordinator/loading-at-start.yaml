version: 1
description: >-
  The client starts while its coordinator is still loading, as after a restart of the whole cluster.
tags: [paced-by-session]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - set_offsets: {to: [0, 0]}
  - produce: {rate: 20}
  - inject: {name: loading, match: {client: a, step: joining}, effect: {move_coordinator: {group: group, loading: 700ms}}}
  - start: a
  - await: {hit: loading}
  - await: stable
