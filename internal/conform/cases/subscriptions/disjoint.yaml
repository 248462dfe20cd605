version: 1
description: >-
  Two members of one group read different topics, as while a deployment changes the subscription.
topics: [{name: orders, partitions: 2}, {name: refunds, partitions: 2}]
clients: [a, {name: b, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - start: b
  - await: stable
