version: 1
description: >-
  The group moves on to a generation that the member has missed, long before its next heartbeat. Its refused
  commits tell it so.
tags: [eager, cooperative, fleeting]
topics: [{name: orders, partitions: 2}]
defaults: {session_timeout: 12s, heartbeat: 4s}
promises: {grace: 1s}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: a, step: committing}, effect: {fence: {}}}
  - await: {step: joining, client: a}
