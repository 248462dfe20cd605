# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  Two new groups meet a topic that holds ten records. With earliest one reads
  them; with latest the other starts at offset 10.

topics: [orders]
clients:
  - {name: from-start, group: earliest, reset: earliest}
  - {name: from-end, group: latest, reset: latest}

steps:
  - produce: 10
  - start: all
  - await: stable

expect:
  hazards: reset-skipped-records
