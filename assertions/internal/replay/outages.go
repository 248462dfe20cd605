package replay

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/history"
)

// This file finds, behind a proxy, the troubles of the cluster itself.

const (
	// leaderNews is how long after a change of leader brokers may still name the old one.
	leaderNews = 5 * time.Second
	// slowCommit is low since a client may wait for dozens of commits in a row.
	slowCommit = 10 * time.Millisecond
)

// noteDelay takes a slow answer for a stall. That is all that shows while a
// cluster waits for a dead follower, or a broker is frozen.
func (m *Model) noteDelay(c *call) {
	x := c.x
	parks := x.API == history.APIJoinGroup || x.API == history.APISyncGroup && len(x.Request.Assignments) == 0
	if parks || x.Applied == 0 {
		return
	}
	late := Span{x.Applied, cmp.Or(x.Answered, x.Abandoned, m.End)}
	if x.Request.Fetch != nil {
		late.From += x.Request.Fetch.MaxWait
	}
	switch {
	case late.Length() > history.PauseFloor:
		m.stalls = append(m.stalls, late)
	case x.API == history.APIOffsetCommit && late.Length() > slowCommit:
		m.commitWaits = append(m.commitWaits, late)
	}
}

// showsOutage is false of the errors that a client gets for keeping to the wrong broker.
func (m *Model) showsOutage(c *call) bool {
	reply, wasTold := c.x.Reply, c.client.toldNotCoordinator
	if c.x.API == history.APIFindCoordinator {
		c.client.toldNotCoordinator = false
	}
	if reply == nil {
		return false
	}
	shows := func(code history.ErrorCode) bool {
		if code.Is(kerr.NotCoordinator) {
			c.client.toldNotCoordinator = true
			return !wasTold || c.client.Tester
		}
		return code.Is(kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress, kerr.RequestTimedOut,
			kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.FencedLeaderEpoch, kerr.UnknownLeaderEpoch, kerr.OffsetNotAvailable,
			kerr.KafkaStorageError, kerr.NetworkException, kerr.UnknownServerError, kerr.TopicAuthorizationFailed, kerr.BrokerNotAvailable)
	}
	for _, p := range reply.Partitions {
		if p.Error != 0 && shows(p.Error) && (!p.Error.Is(kerr.NotLeaderForPartition) || !m.log(p.Partition, p.Incarnation).ledElsewhere(c)) {
			return true
		}
	}
	return reply.Error != 0 && shows(reply.Error)
}

// ledElsewhere reports whether another broker than the one asked has long been the leader.
func (l *Log) ledElsewhere(c *call) bool {
	e := l.lastElection
	return e != nil && c.At-e.At > leaderNews && min(e.Topic.Leader, c.x.Node) >= 0 && e.Topic.Leader != c.x.Node
}
