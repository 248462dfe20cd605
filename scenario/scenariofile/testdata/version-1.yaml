# Every key of format version 1. Files like this one must always open, so add
# to it and never change or remove what is here. It is not meant to be played.
version: 1
name: every-key
description: Uses each key of the format once.
tags: [format, fixture]
seed: 42
profile: kafka
brokers: 3
settings:
  group.initial.rebalance.delay.ms: 300
topics:
  - {name: orders, partitions: 3, key: "customer-{n}", value: '{"order": {n}}'}
  - invoices
  - dead-letters
  - {name: refunds, absent: true}
defaults: {group: billing, protocol: cooperative}
clients:
  - a
  - name: b
    topics: [orders, invoices]
    protocol: eager
    assignor: [roundrobin, range]
    static: true
    reset: latest
    promises: {seeks: true}
    session_timeout: 30s
    heartbeat: 2s
    rebalance_timeout: 1m
    metadata_refresh: 10s
    commit_interval: 1s
    fetch_wait: 250ms
    request_timeout: 15s
    time_per_record: 5ms
    max_time_per_record: 20ms
  - name: peer
    builtin: true
    group: audit
    pattern: ord.*
    protocol: consumer
    instance_id: audit-0
    commit: transaction
    records_per_poll: 20
    max_poll_interval: 2m
    read_committed: true
    workers: 4
    commit_highest: true
    fail_on: poison
    tries: 3
    dead_letter: dead-letters
    output: invoices
promises:
  seeks: true
  pauses: true
  irregular: true
  at_most_once: true
  assigns_by_hand: true
  reports_processed: true
  processes_once: true
  commits_on_revoke: true
  stops_on_revoke: true
  fences_itself: true
  fetches_through_rebalances: true
  standard_assignor: true
  commits: manual
  reset: earliest
  rebalances: cooperative
  poll_gap: 1s
  backoff: 2s
  request_timeout: 3s
  metadata_refresh: 4s
  commit_interval: 5s
  heartbeat: 6s
  grace: 7s
max_pause: 90s
steps:
  - set_offsets: {group: billing, topic: orders, to: [0, 0, 0]}
  - start: all
  - await: {until: stable, group: billing, members: 2, timeout: 1m, optional: true}
  - produce: 10
  - produce: {topic: orders, partition: 1, count: 5}
  - produce:
      records:
        - plain
        - {key: k, value: "base64:/wA=", headers: {trace: abc}}
  - produce: {rate: 2.5}
  - await: {processed: 10, client: a}
  - block: a
  - unblock: a
  - resubscribe: {client: a, topics: [orders, invoices]}
  - resubscribe: {client: a, pattern: "orders|refunds"}
  - restart: b
    with: {assignor: sticky}
  - await: {step: assigned, client: b, nth: 1}
  - inject:
      name: slow
      match:
        client: a
        apis: [OffsetCommit]
        group: billing
        topic: orders
        partition: 1
        when: {step: assigned, client: a, group: billing, nth: 2}
        nth: 2
        times: 3
        probability: 0.5
      phase: after
      effect: {delay: 1s}
      lasts: 10s
      optional: true
  - inject: {name: held, match: {step: committing}, effect: {hold: true}}
  - await: {hit: held}
  - release: held
  - remove: held
  - inject: {match: {step: heartbeating}, effect: {stall: true}}
  - inject: {match: {apis: Fetch}, effect: {close: true}}
  - inject: {match: {apis: JoinGroup}, effect: {lose_reply: true}}
  - inject: {match: {apis: SyncGroup}, effect: {error: NOT_COORDINATOR}}
  - inject: {match: {apis: Metadata, topic: orders}, effect: {omit: true}}
  - inject: {effect: {isolate: {client: a}}}
  - inject: {effect: {expire: {client: a, group: billing}}}
  - inject: {effect: {fence: {client: b}}}
  - inject: {effect: {rebalance: {group: billing}}}
  - inject: {effect: {move_coordinator: {group: billing, loading: 1s}}}
  - inject: {effect: {restart_broker: {broker: 2, down: 3s, loading: 1s}}}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 2}}}
  - inject: {effect: {create_topic: {topic: refunds, partitions: 2}}}
  - inject: {effect: {recreate_topic: {topic: refunds, partitions: 1}}}
  - inject: {effect: {delete_topic: refunds}}
  - inject: {effect: {move_leader: {topic: orders, partition: 1}}}
  - inject: {effect: {leaderless: {topic: orders, partition: 2}}}
  - inject: {effect: {advance_log_start: {topic: orders, partition: 1, offset: 3}}}
  - wait: 1m30s
  - stop: b
  - crash: [a, peer]
skip_probe: true
expect:
  violated: [no-records-skipped]
  may_violate: [commits-never-rewind]
  hazards: [member-lost]
  no_hazards: [offset-rewind]
  may_exit: [b]
