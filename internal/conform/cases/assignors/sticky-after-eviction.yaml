version: 1
description: >-
  A member of a sticky group is timed out, and comes back still listing partitions that its peer has been given since.
tags: [eager]
topics: [{name: orders, partitions: 4}]
defaults: {assignor: sticky}
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - inject: {name: away, match: {client: b, step: joining}, effect: {hold: true}}
  - inject: {effect: {expire: {client: b}}}
  - await: {hit: away}
  - await: {until: stable, members: 1}
  - remove: away
  - await: stable
