version: 1
description: >-
  A member is killed while the reply to its commit is on the way. Its successor must start from what was stored.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: held, match: {client: a, step: committing, times: 1}, phase: after, effect: {hold: true}}
  - await: {hit: held}
  - crash: a
  - remove: held
  - start: a
  - await: stable
