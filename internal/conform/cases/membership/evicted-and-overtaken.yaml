version: 1
description: >-
  A member is timed out, and a peer reads and commits its partitions before it is back. It must not go on from its old
  position.
topics: [{name: orders, partitions: 2}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - inject: {name: away, match: {client: a, step: joining}, effect: {hold: true}}
  - inject: {effect: {expire: {client: a}}}
  - await: {hit: away}
  - await: {until: stable, members: 1}
  - await: {step: committing, client: peer, nth: 6}
  - remove: away
  - await: stable
  - stop: peer
  - await: stable
