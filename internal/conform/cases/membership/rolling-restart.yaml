version: 1
description: >-
  Each member is restarted in turn, with no wait for the group to settle, as in a hurried deployment.
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: all
  - await: stable
  - restart: a
  - restart: b
  - await: stable
