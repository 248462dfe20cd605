# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Three members read one, two and three topics, and then one leaves. Range and
  round-robin load the member that reads most. Try the other assignors.

topics:
  - {name: orders, partitions: 4}
  - {name: refunds, partitions: 4}
  - {name: invoices, partitions: 4}
defaults:
  assignor: roundrobin   # range, sticky, cooperative-sticky; with protocol: consumer, uniform or range
clients:
  - {name: a, topics: [orders]}
  - {name: b, topics: [orders, refunds]}
  - {name: c, topics: [orders, refunds, invoices]}

steps:
  # In order: uniform evens out pairs of members, as Kafka's does, so another order can end in 3, 4 and 5.
  - start: a
  - await: stable
  - start: b
  - await: stable
  - start: c
  - await: stable
  - stop: a
  - await: stable
