version: 1
description: >-
  One of two subscribed topics is created only after the client has started.
tags: [watches-topics]
topics: [{name: orders, partitions: 2}, {name: refunds, absent: true}]
defaults: {topics: [orders, refunds]}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - wait: 1s
  - inject: {effect: {create_topic: {topic: refunds, partitions: 2}}}
  - await: stable
expect: {may_exit: a}
