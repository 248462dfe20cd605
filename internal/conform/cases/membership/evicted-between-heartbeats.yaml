version: 1
description: >-
  A member is removed long before its next heartbeat, as by an administrator or a timeout. Its refused commits tell it
  so, and it must stop reading what is no longer its own.
tags: [eager, cooperative, fleeting]
topics: [{name: orders, partitions: 2}]
defaults: {session_timeout: 12s, heartbeat: 4s}
promises: {grace: 1s}
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: a, step: committing}, effect: {expire: {}}}
  - await: {step: joining, client: a}
