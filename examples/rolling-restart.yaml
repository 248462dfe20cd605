# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A deploy restarts three consumers in turn while orders keep arriving. Then one
  loses its heartbeats, the topic grows, and another crashes. Through all of it
  each partition has one owner, no commit is lost and every pause is bounded.

topics:
  - {name: orders, partitions: 6, key: "customer-{n}", value: '{"order": {n}}'}
defaults: {group: billing, protocol: cooperative}
clients: [worker-1, worker-2, worker-3]

steps:
  - start: all
  - produce: {rate: 200}
  - await: stable

  - restart: worker-1
  - await: stable
  - restart: worker-2
  - await: stable
  - inject: {match: {client: worker-1, step: committing, times: 1}, effect: {lose_reply: true}, name: lost-reply}
  - await: {hit: lost-reply}
  - restart: worker-3
  - await: stable

  - inject: {match: {client: worker-2, step: heartbeating}, effect: {stall: true}, name: dropped-heartbeats}
  - await: {step: member-removed, client: worker-2}
  - remove: dropped-heartbeats
  - await: stable

  - inject: {effect: {add_partitions: {topic: orders, partitions: 2}}}
  - crash: worker-3
  - await: stable
