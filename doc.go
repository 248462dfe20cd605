// Package fakebroker is an in-memory Kafka for testing consumers. It speaks the
// real wire protocol, so any client library works unchanged. It injects faults,
// and records a history from which package assertions judges what happened.
//
// In a test, [Start] returns a [Broker] whose methods fail the test instead of
// returning errors. Elsewhere, [New] returns the [Cluster] behind it.
//
// Give each consumer its own [Client]: that is how faults find it, and how
// checks know whose fetch was whose.
package fakebroker
