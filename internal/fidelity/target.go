package fidelity

import (
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Target is a cluster made ready for one play of one case. The optional
// functions tell the player how to wait for work that the cluster does after,
// or instead of, replying.
type Target struct {
	Bootstrap string
	Dial      func(addr string) (net.Conn, error)

	// Prefix starts the names of the case's groups, topics and transactions, so
	// that cases can share a cluster. It must match itself as a regex.
	Prefix string

	// Answered reports whether the request on c, which may be parked, has its
	// reply. The transcript expects one by now if expected is true.
	Answered func(c *Conn, expected bool) bool

	// Settle, if set, returns once every request sent so far has taken effect
	// and every reply that they release has been written.
	Settle func() error

	// Publish, if set, returns once the coordinators know of every change made
	// so far to topics and configs.
	Publish func() error

	// Failover, if set, moves a group to another broker and returns once that
	// broker has loaded it.
	Failover func(group string) error

	// CreateTopic, if set, stands in for the CreateTopics API.
	CreateTopic func(name string, partitions int32) error

	// Versions replace the usual ones in steps that name none.
	Versions map[kmsg.Key]int16

	// WholeSubscriptions makes a KIP-848 heartbeat carry both names and regex if it carries either.
	WholeSubscriptions bool

	// MaxLag, if set, is how far a case that waits may fall behind its
	// timetable before Play gives up with ErrLate.
	MaxLag time.Duration

	// ReplyLimit, if set, replaces Patience for requests that are never parked.
	ReplyLimit time.Duration
}
