# A fault at the request with which a member leaves. It must end all the same, and its successor take over.
scenario: |
  version: 1
  description: $why
  topics: [{name: orders, partitions: 2}]
  clients: [a, {name: peer, builtin: true}]
  steps:
    - produce: {rate: 20}
    - start: a
    - await: {step: committing, client: a}
    - inject: {match: {client: a, step: leaving, times: 1}, effect: {$effect}, optional: true}
    - stop: a
    - start: peer
    - await: stable
rows:
  retriable/leave-not-coordinator: {effect: "error: NOT_COORDINATOR", why: "The coordinator moves just as a member leaves, as when clients and brokers are rolled together."}
  lost/leave: {effect: "lose_reply: true", why: "The connection breaks after a member has left, and before it is told so."}
