//go:build !linux || race

package rawio

import "net"

// Wrap returns c as it is. The race detector needs the usual calls, which tell it that a read follows a write.
func Wrap(c net.Conn) net.Conn { return c }
