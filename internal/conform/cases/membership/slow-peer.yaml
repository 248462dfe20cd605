version: 1
description: >-
  A busy peer is late to rejoin, so the coordinator keeps the client's JoinGroup waiting for most of a session.
tags: [eager, cooperative, paced-by-session]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}, {name: newcomer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - inject: {name: slow, match: {client: peer, step: releasing, times: 1}, effect: {delay: 1500ms}}
  - start: newcomer
  - await: stable
