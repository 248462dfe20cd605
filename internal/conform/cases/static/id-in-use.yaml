version: 1
description: >-
  A second process starts with an instance id whose member is alive, and is refused.
tags: [consumer, fatal]
topics: [{name: orders, partitions: 2}]
defaults: {instance_id: twin}
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: {step: joining, client: b}
  - wait: 500ms
  - stop: a
  - await: stable
expect: {may_exit: b}
