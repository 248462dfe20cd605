package digest

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// Repeats holds a connection's last replies of the kinds that seldom differ from one to the next.
type Repeats struct {
	heartbeat, commit *history.Reply
	scratch           []history.PartitionData
}

// SharedReply is [Digester.Reply], but returns the last one again if it says the same.
func (d *Digester) SharedReply(last *Repeats, req kmsg.Request, resp kmsg.Response, part int, group string) *history.Reply {
	switch resp := resp.(type) {
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if resp.Assignment != nil {
			break
		}
		now, was := bareHeartbeatReply(resp), last.heartbeat
		if was == nil || now.Error != was.Error || now.Member != was.Member || now.Generation != was.Generation || now.HeartbeatInterval != was.HeartbeatInterval {
			last.heartbeat = new(now)
		}
		return last.heartbeat
	case *kmsg.OffsetCommitResponse:
		if last.scratch = d.appendCommitted(last.scratch[:0], resp); last.commit == nil || !slices.Equal(last.scratch, last.commit.Partitions) {
			last.commit, last.scratch = &history.Reply{Partitions: last.scratch}, nil
		}
		return last.commit
	}
	return d.Reply(req, resp, part, group)
}
