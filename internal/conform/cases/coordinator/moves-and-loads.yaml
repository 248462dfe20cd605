version: 1
description: >-
  The new coordinator takes a while to read the offsets topic, and refuses requests meanwhile.
tags: [paced-by-session]
topics: [{name: orders, partitions: 3}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {move_coordinator: {group: group, loading: 700ms}}}
  - wait: 700ms
