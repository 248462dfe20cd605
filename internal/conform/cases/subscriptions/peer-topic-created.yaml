version: 1
description: >-
  A peer's topic is created only after the client, as leader, has assigned without it.
tags: [watches-topics]
topics: [{name: orders, partitions: 2}, {name: refunds, absent: true}]
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: peer
  - await: stable
  - inject: {effect: {create_topic: {topic: refunds, partitions: 2}}}
  - await: stable
