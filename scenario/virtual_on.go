//go:build synctests

package scenario

// HasVirtualTime reports whether this build has the tag synctests, which
// [Runner.VirtualTime] needs.
const HasVirtualTime = true
