version: 1
description: >-
  A broker pauses for longer than a session before it answers a member that rejoins, as in a long garbage collection.
tags: [paced-by-session]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: late, match: {client: a, step: releasing, times: 1}, phase: after, effect: {delay: 2300ms}}
  - start: peer
  - await: {hit: late}
  - wait: 2300ms
  - await: stable
