# A fault at a request for one partition's log: as the client starts, and again while it reads.
scenario: |
  version: 1
  description: $why
  topics: [{name: orders, partitions: 3}]
  clients: [a]
  steps:
    - produce: {rate: 20}
    - inject: {name: first, match: {client: a, apis: $api, $where times: 2}, effect: {$effect}}
    - start: a
    - await: {hit: first}
    - await: {step: committing, client: a}
    - inject: {name: later, match: {client: a, apis: $api, $where times: 2}, effect: {$effect}, optional: true}
    - await: {step: committing, client: a, nth: 2}
defaults: {where: "topic: orders, partition: 1,"}
rows:
  retriable/list-offsets-not-leader: {api: ListOffsets, effect: "error: NOT_LEADER_FOR_PARTITION", why: &moved "The broker has just lost the partition, or does not yet know that it leads it."}
  retriable/list-offsets-unknown-partition: {api: ListOffsets, effect: "error: UNKNOWN_TOPIC_OR_PARTITION", why: &unknown "A broker that has just started has not yet heard of the partition."}
  retriable/list-offsets-not-available: {api: ListOffsets, effect: "error: OFFSET_NOT_AVAILABLE", why: "A new leader's high watermark has not yet caught up with the old one's."}
  retriable/fetch-not-leader: {api: Fetch, effect: "error: NOT_LEADER_FOR_PARTITION", why: *moved}
  retriable/fetch-unknown-partition: {api: Fetch, effect: "error: UNKNOWN_TOPIC_OR_PARTITION", why: *unknown}
  retriable/fetch-unknown-leader-epoch: {api: Fetch, effect: "error: UNKNOWN_LEADER_EPOCH", why: "The client has heard of an election before the broker has."}
  retriable/fetch-storage-error: {api: Fetch, effect: "error: KAFKA_STORAGE_ERROR", why: "The disk that holds the partition has failed, and its leadership has yet to move."}
  lost/list-offsets: {api: ListOffsets, where: "", effect: "lose_reply: true", why: &lost "The connection breaks before the reply is sent, as when a broker is killed."}
  lost/fetch: {api: Fetch, where: "", effect: "lose_reply: true", why: *lost}
