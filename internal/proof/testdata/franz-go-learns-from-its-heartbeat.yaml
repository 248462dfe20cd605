version: 1
description: Under KIP-848 an evicted member goes on until its next heartbeat, however many of its commits are refused.
profile: kafka
topics: [orders]
clients: [{name: alice, builtin: true, protocol: consumer, commit: sync}]
steps:
  - start: alice
  - produce: {rate: 20}
  - wait: 6s
  - inject: {effect: {expire: {client: alice}}}
  - wait: 6s
