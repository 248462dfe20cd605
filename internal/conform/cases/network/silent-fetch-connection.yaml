version: 1
description: >-
  A NAT forgets the connection that carries fetches, and it is reset only later.
tags: [paced-by-session]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: a, apis: Fetch}, effect: {stall: true}, lasts: 1s}
  - wait: 1s
