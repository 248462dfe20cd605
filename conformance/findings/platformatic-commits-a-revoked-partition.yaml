version: 1
description: >-
  A Fetch reply is held up while a peer takes over some of its partitions, and reads on.
topics: [{name: orders, partitions: 4}]
defaults: {protocol: consumer}
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: slow, match: {client: a, step: delivered, times: 1}, effect: {hold: true}}
  - await: {hit: slow}
  - start: peer
  - await: {step: committing, client: peer, nth: 3}
  - remove: slow
  - await: stable
