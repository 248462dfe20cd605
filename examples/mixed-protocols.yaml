# yaml-language-server: $schema=../scenario/scenariofile/schema.json
version: 1
description: >-
  A busy group rolls from the classic protocol to KIP-848 and back, one member at
  a time. Each partition has one owner throughout.

topics:
  - {name: orders, partitions: 6}
defaults: {protocol: cooperative}
clients: [a, b]

steps:
  - produce: {rate: 50}
  - start: all
  - await: stable

  - {restart: a, with: {protocol: consumer}}      # The group becomes a KIP-848 one.
  - await: stable
  - {restart: b, with: {protocol: consumer}}
  - await: stable

  - {restart: a, with: {protocol: cooperative}}
  - await: stable
  - {restart: b, with: {protocol: cooperative}}   # With its last such member gone, it is classic again.
  - await: stable
