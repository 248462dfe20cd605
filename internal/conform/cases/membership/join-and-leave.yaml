version: 1
description: >-
  A second member joins and later leaves, as under an autoscaler. The first gives partitions up and gets them back,
  further on than it left them.
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
  - await: {step: committing, client: b, nth: 2}
  - stop: b
  - await: stable
