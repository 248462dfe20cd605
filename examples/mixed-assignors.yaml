# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Two members prefer cooperative-sticky, and an old one offers only range. The
  group votes for what all support, and changes back when the old one has gone.

topics:
  - {name: orders, partitions: 6}
clients:
  - {name: new-1, assignor: [cooperative-sticky, range]}
  - {name: new-2, assignor: [cooperative-sticky, range]}
  - {name: old, assignor: range}

steps:
  - produce: {rate: 50}
  - start: [new-1, new-2]
  - await: stable
  - start: old
  - await: stable
  - stop: old
  - await: stable
