version: 1
description: >-
  The client leads the group, and its credentials may not describe a peer's topic. Its own topic must still be
  assigned, or it must exit.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 2}, {name: refunds, absent: true}]
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: denied, match: {client: a, apis: Metadata, topic: refunds, times: 3}, effect: {error: TOPIC_AUTHORIZATION_FAILED}, optional: true}
  - start: peer
  - await: stable
expect: {may_exit: a}
