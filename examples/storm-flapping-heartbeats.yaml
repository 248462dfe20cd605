# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  One member's heartbeats keep arriving too late. Its session times out, it comes
  back, and the group rebalances each time.

topics:
  - {name: orders, partitions: 2}
defaults: {session_timeout: 600ms}
clients: [steady, flapping]

steps:
  - start: all
  - await: stable
  - inject: {name: late-heartbeats, match: {client: flapping, step: heartbeating}, effect: {delay: 700ms}}
  - await: {step: member-removed, client: flapping, nth: 5}

expect:
  hazards: rebalance-rate
