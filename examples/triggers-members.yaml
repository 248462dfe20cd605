# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A join, a leave and a crash each cause a rebalance, and the report names each.
  The leave acts at once, and the crash only after the session timeout.

topics:
  - {name: orders, partitions: 6}
defaults: {session_timeout: 2s}
clients: [stays, leaves, crashes]

steps:
  - start: [stays, leaves]
  - await: stable

  - start: crashes            # member-joined
  - await: stable
  - stop: leaves              # member-left
  - await: stable
  - crash: crashes            # session-timeout
  - await: stable
