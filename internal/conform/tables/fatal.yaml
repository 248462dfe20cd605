# An error that needs an operator, who then puts it right. The client may exit or try again, but may not sit there.
scenario: |
  version: 1
  description: $why
  tags: [fatal]
  topics: [{name: orders, partitions: 2}]
  clients: [a]
  steps:
    - produce: {rate: 20}
    - inject: {name: refused, match: {client: a, $match, times: 1}, effect: {error: $error}}
    - start: a
    - await: {hit: refused}
    - produce: 2
    - await: {step: committing, client: a, nth: 2}
  expect: {may_exit: a}
defaults: {error: GROUP_AUTHORIZATION_FAILED, why: "The client's right to the group is missing for a moment, as while ACLs are rewritten."}
rows:
  fatal/find-coordinator-not-authorized: {match: "apis: FindCoordinator"}
  fatal/join-not-authorized: {match: "step: joining"}
  fatal/join-group-full: {match: "step: joining", error: GROUP_MAX_SIZE_REACHED, why: "The group is at the broker's size limit until an old member times out."}
  fatal/join-inconsistent-protocol: {match: "apis: JoinGroup", error: INCONSISTENT_GROUP_PROTOCOL, why: "Members of an older deployment share no assignor with the client."}
  fatal/join-invalid-session-timeout: {match: "apis: JoinGroup", error: INVALID_SESSION_TIMEOUT, why: "One broker has narrower limits on the session timeout than the rest."}
  fatal/sync-not-authorized: {match: "apis: SyncGroup"}
  fatal/heartbeat-not-authorized: {match: "step: heartbeating, when: {step: delivered, client: a}"}
  fatal/consumer-heartbeat-unsupported-assignor: {match: "apis: ConsumerGroupHeartbeat", error: UNSUPPORTED_ASSIGNOR, why: "The broker does not offer the assignor that the client names."}
  fatal/commit-not-authorized: {match: "step: committing"}
  fatal/commit-too-large: {match: "step: committing", error: INVALID_COMMIT_OFFSET_SIZE, why: "A commit is larger than the offsets topic accepts."}
  fatal/offset-fetch-not-authorized: {match: "apis: OffsetFetch"}
  fatal/fetch-not-authorized: {match: "apis: Fetch, topic: orders", error: TOPIC_AUTHORIZATION_FAILED, why: "The client's right to the topic is missing for a moment, as while ACLs are rewritten."}
