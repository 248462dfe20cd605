version: 1
description: >-
  The coordinator has timed the member out, as after a long pause, and says so at its next request.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {expire: {client: a}}}
  - await: {step: joining, client: a}
  - await: stable
