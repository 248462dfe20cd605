# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  An operator stops a group and moves its offset back, as kafka-consumer-groups
  --reset-offsets does. Six records are read again, and no commit counts as lost.

topics: [orders]
clients: [worker]

steps:
  - produce: 10
  - start: worker
  - await: drained
  - stop: worker              # While the group has a member, the reset is refused.
  - set_offsets: {to: [4]}
  - start: worker
  - await: drained

expect:
  no_hazards: offset-rewind
