version: 1
description: >-
  An operator moves a stopped group's offsets back, to read the records again.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: 20
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - stop: a
  - await: {until: stable, members: 0}
  - set_offsets: {to: [1, 1]}
  - start: a
  - await: {step: committing, client: a}
