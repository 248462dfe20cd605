version: 1
description: One partition has no leader when the client starts. It must read the other, and does not even join.
tags: [must-go-on]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - inject: {effect: {leaderless: {topic: orders, partition: 1}}}
  - start: a
  - await: {step: assigned, client: a}
