// Package interop holds only tests. They run real client libraries as separate
// processes against the fakebroker binary over TCP, and need Java, Maven,
// Python, Node.js and kcat.
package interop
