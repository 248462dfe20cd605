// Package scale holds benchmarks only. They time each feature, through the Go
// API, the wire and HTTP, at a usual size and at ten times that, and report
// processor time, which other load on the machine hardly changes.
package scale
