version: 1
description: One partition has no leader when the client starts. It must read the other, and does not even join.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  # A first life shows the client's timeouts, from which the bounds follow.
  - start: a
  - await: stable
  - stop: a
  - inject: {effect: {leaderless: {topic: orders, partition: 1}}}
  - start: a
  - await: {step: assigned, client: a}
