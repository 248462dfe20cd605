version: 1
description: >-
  The network is cut for less than a session, as when a route flaps.
tags: [paced-by-session]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {isolate: {client: a}}, lasts: 700ms}
  - wait: 700ms
  - await: stable
