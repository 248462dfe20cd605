version: 1
description: >-
  A Fetch reply is held up until its partitions have gone to a peer and come back. Its records are stale by then.
topics: [{name: orders, partitions: 2}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: slow, match: {client: a, step: delivered, times: 1}, effect: {hold: true}}
  - await: {hit: slow}
  - start: peer
  - await: {step: committing, client: peer, nth: 3, timeout: 4s, optional: true}
  - stop: peer
  - remove: slow
  - await: stable
