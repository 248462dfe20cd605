version: 1
description: >-
  A load balancer resets each connection at its next request, whatever that is.
topics: [{name: orders, partitions: 3}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: fetch, match: {client: a, apis: Fetch, times: 1}, effect: {close: true}}
  - inject: {name: group, match: {client: a, step: heartbeating, times: 2}, effect: {close: true}}
  - inject: {match: {client: a, apis: Metadata, times: 1}, effect: {close: true}, optional: true}
  - await: {hit: group, nth: 2}
  - await: {hit: fetch}
