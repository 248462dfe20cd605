version: 1
description: >-
  The coordinator moves in the middle of a rebalance, and the new one knows only the last assignment that was written
  down.
topics: [{name: orders, partitions: 4}]
brokers: 3
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: moved, match: {client: a, step: releasing}, effect: {move_coordinator: {group: group, loading: 200ms}}}
  - start: b
  - await: {hit: moved}
  - await: stable
