# A reply that comes after the member's session has ended, and a peer has taken over.
scenario: |
  version: 1
  description: A broker pauses for longer than a session before it sends $what, as in a long garbage collection.
  tags: [paced-by-session]
  topics: [{name: orders, partitions: 4}]
  clients: [a, {name: peer, builtin: true}]
  steps:
    - produce: {rate: 20}
    - start: peer
    - await: stable
    - inject: {name: late, match: {client: a, $match, times: 1}, phase: after, effect: {delay: 2300ms}}
    - start: a
    - await: {hit: late}
    - wait: 2300ms
    - await: stable
rows:
  late/join: {match: "apis: JoinGroup", what: the reply to a first JoinGroup}
  late/assignment: {match: "step: assigned", what: an assignment}
  late/offset-fetch: {match: "apis: OffsetFetch", what: the stored offsets}
  late/commit: {match: "step: committing", what: the reply to a commit}
