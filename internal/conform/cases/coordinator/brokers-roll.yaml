version: 1
description: >-
  Each of three brokers restarts in turn, as in an upgrade.
tags: [paced-by-session]
topics: [{name: orders, partitions: 6}]
brokers: 3
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {effect: {restart_broker: {broker: 0, down: 300ms}}}
  - wait: 400ms
  - inject: {effect: {restart_broker: {broker: 1, down: 300ms}}}
  - wait: 400ms
  - inject: {effect: {restart_broker: {broker: 2, down: 300ms}}}
  - wait: 400ms
