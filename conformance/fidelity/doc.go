// Package fidelity compares fakebroker with a real Apache Kafka, scores other
// fakes on the same cases, and runs Kafka's own programs against fakebroker.
// Its tests need Java 17 and Maven; docs/fidelity.md says how to run each.
package fidelity
