version: 1
description: >-
  A topic grows. The leader hears of it from one broker and rejoins, and then assigns by the word of another that has not yet heard.
topics: [{name: orders, partitions: 1}]
defaults: {protocol: eager}
clients: [a]
steps:
  - start: a
  - await: stable
  - inject: {name: stale, match: {client: a, apis: Metadata, topic: orders, partition: 1, times: 1, when: {step: joining, client: a}}, effect: {omit: true}, optional: true}
  - inject: {effect: {add_partitions: {topic: orders, partitions: 1}}}
  - await: {hit: stale}
