# A topic changes at one point of the client's first join. A client that never gets there, since it waits for the topic
# to exist, has it changed a little later.
scenario: |
  version: 1
  description: The topic is $changed just $when, as when it is deployed together with its consumers.
  tags: [watches-topics]
  topics: [{name: orders, $topic}]
  clients: [a]
  steps:
    - inject: {name: race, match: {client: a, $match}, phase: $phase, effect: {$effect}, optional: $optional}
    - start: a
    - await: {hit: race, timeout: 2s, optional: true}
    - $otherwise
    - await: stable
  expect: {may_exit: $exit}
defaults: {phase: before, changed: grown, topic: "partitions: 2", effect: "add_partitions: {topic: orders, partitions: 1}", optional: false, otherwise: "await: {hit: race}", exit: "[]"}
rows:
  topics/grows-at-join: {match: "step: joining", when: as the client joins}
  topics/grows-at-sync: {match: "apis: SyncGroup", when: after the leader has assigned}
  topics/grows-at-offset-fetch: {match: "apis: OffsetFetch", when: after the client has its assignment}
  topics/created-at-lookup: &created
    match: "apis: Metadata, topic: orders"
    phase: after
    when: after the client has been told that it does not exist
    changed: created
    topic: "absent: true"
    effect: "create_topic: {topic: orders, partitions: 2}"
    optional: true
    otherwise: "inject: {effect: {create_topic: {topic: orders, partitions: 2}}, optional: true}"
    exit: a
  topics/created-at-join: {<<: *created, match: "step: joining", phase: before, when: as the client joins}
  topics/created-at-sync: {<<: *created, match: "apis: SyncGroup", phase: before, when: after the leader has assigned without it}
