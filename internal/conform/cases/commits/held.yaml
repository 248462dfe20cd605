version: 1
description: >-
  One commit waits in a broker's queue while newer ones fall due. Sent on another connection they would overtake it,
  and the stored offset would go back.
tags: [fleeting, paced-by-commits]
topics: [{name: orders, partitions: 1}]
clients: [a]
steps:
  - produce: {rate: 20}
  # The lookup shows how long the client is willing to wait for a reply.
  - inject: {name: lookup, match: {client: a, apis: OffsetFetch, times: 1}, phase: after, effect: {delay: 700ms}}
  - start: a
  - await: {step: committing, client: a}
  - wait: 800ms
  - inject: {name: held, match: {client: a, step: committing, times: 1}, effect: {delay: 450ms}}
  - await: {hit: held}
  - wait: 600ms
