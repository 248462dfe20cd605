version: 1
description: >-
  One of two topics is deleted while it is being read. The other must go on.
topics: [{name: orders, partitions: 2}, {name: refunds, partitions: 2}]
defaults: {topics: [orders, refunds]}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {delete_topic: refunds}}
  - wait: 1500ms
expect: {may_exit: a}
