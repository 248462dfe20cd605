version: 1
description: >-
  The only broker restarts, and is back within a session.
tags: [paced-by-session]
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {restart_broker: {broker: 0, down: 700ms, loading: 200ms}}}
  - wait: 900ms
