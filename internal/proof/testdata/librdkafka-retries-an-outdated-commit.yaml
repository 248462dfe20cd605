version: 1
description: A commit that got NOT_COORDINATOR is sent again after a newer one has been acknowledged.
tags: [librdkafka]
topics: [orders]
clients: [{name: alice, protocol: consumer, session_timeout: 3s, heartbeat: 250ms, commit_interval: 100ms}]
steps:
  - start: alice
  - produce: {rate: 50}
  - await: {step: committing}
  - inject: {match: {apis: [OffsetCommit], probability: 0.5}, effect: {error: NOT_COORDINATOR}}
  - wait: 10s
expect: {violated: [commits-never-rewind]}
