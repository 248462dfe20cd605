version: 1
description: A peer's topic is created after the client, as leader, has assigned without it. Nobody is ever given it.
topics: [orders, {name: refunds, absent: true}]
clients: [a, {name: peer, builtin: true, topics: refunds}]
steps:
  - start: a
  - await: stable
  - start: peer
  - await: stable
  - inject: {effect: {create_topic: {topic: refunds, partitions: 1}}}
