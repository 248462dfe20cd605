version: 1
description: >-
  The coordinator moves again as soon as the client has found it, as when leadership goes back to the preferred
  broker.
topics: [{name: orders, partitions: 3}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: again, match: {client: a, apis: FindCoordinator, times: 2}, phase: after, effect: {move_coordinator: {group: group}}}
  - inject: {effect: {move_coordinator: {group: group}}}
  - await: {hit: again}
