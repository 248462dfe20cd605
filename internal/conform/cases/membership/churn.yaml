version: 1
description: >-
  Other members come and go before each rebalance is over, as when pods fail their first health check.
topics: [{name: orders, partitions: 6}]
clients: [a, {name: p1, builtin: true}, {name: p2, builtin: true}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: p1
  - await: {step: releasing, client: a}
  - start: p2
  - stop: p1
  - start: p1
  - stop: p2
  - await: stable
