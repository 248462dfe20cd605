// Package upstream runs fakebroker's front, faults and checks before a real
// Apache Kafka. Its tests need Java 17 and Maven; docs/fidelity.md says how to
// run their long form.
package upstream
