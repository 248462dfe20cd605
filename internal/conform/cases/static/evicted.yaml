version: 1
description: >-
  A static member is timed out, and must come back under the same instance id.
topics: [{name: orders, partitions: 2}]
defaults: {static: true}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {expire: {client: a}}}
  - await: {step: joining, client: a}
  - await: stable
