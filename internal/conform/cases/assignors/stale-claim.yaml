version: 1
description: >-
  A member misses a whole rebalance, and comes back to find that its peer owns everything.
tags: [cooperative, consumer]
topics: [{name: orders, partitions: 4}]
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
