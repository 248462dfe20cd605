version: 1
description: >-
  A peer joins for another topic while Metadata replies are slow. The leader must wait for the topic before it
  assigns.
tags: [eager, cooperative]
topics: [{name: orders, partitions: 2}, {name: refunds, partitions: 2}]
clients: [a, {name: peer, builtin: true, topics: [refunds]}]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {match: {client: a, apis: Metadata}, phase: after, effect: {delay: 700ms}, lasts: 2s, optional: true}
  - start: peer
  - await: stable
