version: 1
description: >-
  Members are restarted one by one with KIP-848 switched off, as in a rollback.
tags: [consumer]
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - produce: {rate: 20}
  - start: all
  - await: stable
  - {restart: a, with: {protocol: eager}}
  - await: stable
  - {restart: b, with: {protocol: eager}}
  - await: stable
