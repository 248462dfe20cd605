version: 1
description: >-
  A firewall silently drops the coordinator's connection for longer than a session, while fetches still flow.
tags: [paced-by-session]
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: a, step: heartbeating}, effect: {stall: true}, lasts: 2500ms}
  - wait: 2500ms
  - await: stable
