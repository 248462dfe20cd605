version: 1
description: >-
  The client starts before its topic has been created, as when both are deployed together.
tags: [fleeting, watches-topics]
topics: [{name: orders, absent: true}]
clients: [a]
steps:
  - start: a
  - wait: 1s
  - inject: {effect: {create_topic: {topic: orders, partitions: 2}}}
  - await: stable
expect: {may_exit: a}
