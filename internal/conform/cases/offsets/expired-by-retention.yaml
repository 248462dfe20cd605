version: 1
description: >-
  Retention has deleted the records at the stored offset while the group was stopped.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: 40
  - set_offsets: {to: [2, 2]}
  - inject: {effect: {advance_log_start: {topic: orders, partition: 0, offset: 10}}}
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
