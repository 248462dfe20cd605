# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Three members read the same three topics, and then one leaves. Range gives the
  spare partition of every topic to the same member. Try the other assignors.

topics:
  - {name: orders, partitions: 4}
  - {name: refunds, partitions: 4}
  - {name: invoices, partitions: 4}
defaults:
  topics: [orders, refunds, invoices]
  assignor: range   # roundrobin, sticky, cooperative-sticky; with protocol: consumer, uniform or range
clients: [a, b, c]

steps:
  - start: all
  - await: stable
  - stop: a
  - await: stable
