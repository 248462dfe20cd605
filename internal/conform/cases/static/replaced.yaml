version: 1
description: >-
  A second process starts with the same instance id, as when a node that was thought dead is not. The first is fenced.
tags: [eager, cooperative, fatal]
topics: [{name: orders, partitions: 2}]
defaults: {instance_id: twin}
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: {step: committing, client: b}
  - wait: 1s
  - stop: a
  - await: stable
expect: {may_exit: all}
