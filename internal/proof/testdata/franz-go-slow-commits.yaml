version: 1
description: Commits that take longer than their interval queue up, and catch up as soon as they are quick again.
topics: [orders]
clients: [{name: alice, builtin: true}]
steps:
  - start: alice
  - produce: {rate: 20}
  - inject: {match: {apis: [OffsetCommit]}, effect: {delay: 300ms}, lasts: 10s}
  - wait: 16s
