version: 1
description: >-
  The offsets topic is slow to replicate, so a commit is reported as timed out and takes effect all the same. A retry
  must not undo newer commits.
topics: [{name: orders, partitions: 2}]
clients: [a]
steps:
  - produce: {rate: 20}
  - start: a
  - await: {step: committing, client: a}
  - inject: {name: slow, match: {client: a, step: committing, times: 2}, phase: after, effect: {error: REQUEST_TIMED_OUT}}
  - await: {hit: slow, nth: 2}
  - await: {step: committing, client: a, nth: 5}
