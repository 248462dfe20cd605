version: 1
description: >-
  The network is cut for longer than a session, and a peer takes the partitions meanwhile.
tags: [paced-by-session]
topics: [{name: orders, partitions: 4}]
clients: [a, {name: peer, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - inject: {effect: {isolate: {client: a}}, lasts: 2600ms}
  - wait: 2600ms
  - await: stable
  - stop: peer
  - await: stable
