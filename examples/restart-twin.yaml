# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A second live instance starts with the first one's group.instance.id. A classic
  group fences the first; with KIP-848 it is the second that is turned away.

topics:
  - {name: orders, partitions: 2}
defaults: {instance_id: worker-1, session_timeout: 30s}
clients: [first, second]

steps:
  - start: first
  - await: stable
  - start: second
  - await: stable             # Until one of the two has given up.
  - produce: 10

expect:
  hazards: shared-instance-id
  may_exit: all
