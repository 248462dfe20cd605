package proof

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/internal/consumerproto"
	"example.com/fakebroker/scenario"
)

const group = scenario.DefaultGroup

// flawed is the real coordinator with one flaw. The flaw runs for each request,
// and calls apply unless the request is to be lost.
type flawed struct {
	core *coordinator.Coordinator
	flaw func(*flawed)

	now     time.Time
	request coordinator.Request
	out     coordinator.Output

	// What the flaws remember.
	due      time.Time
	node     int32
	member   string
	buffered map[int32]int64
}

func (f *flawed) handle(now time.Time, request coordinator.Request) coordinator.Output {
	f.now, f.request, f.out = now, request, coordinator.Output{}
	f.flaw(f)
	return f.out
}

func (f *flawed) keep(out coordinator.Output, _ error) {
	f.out.Replies, f.out.Events = append(f.out.Replies, out.Replies...), append(f.out.Events, out.Events...)
}

// apply handles the request, and returns its reply unless it is parked.
func (f *flawed) apply() kmsg.Response { return f.send(f.request.Token, f.request.Body) }

// pretend handles a request that nobody sent.
func (f *flawed) pretend(body kmsg.Request) kmsg.Response { return f.send(0, body) }

func (f *flawed) send(token coordinator.Token, body kmsg.Request) kmsg.Response {
	request := f.request
	request.Token, request.Body = token, body
	f.keep(f.core.Handle(f.now, request), nil)
	for _, reply := range slices.Backward(f.out.Replies) {
		if reply.Token == token {
			return reply.Body
		}
	}
	return nil
}

// every is true once in each period.
func (f *flawed) every(period time.Duration) bool {
	first, due := f.due.IsZero(), !f.now.Before(f.due)
	if due {
		f.due = f.now.Add(period)
	}
	return due && !first
}

// skipRevocation takes a partition as given up as soon as it has asked for it.
func (f *flawed) skipRevocation() {
	reply, _ := f.apply().(*kmsg.ConsumerGroupHeartbeatResponse)
	if reply == nil || reply.Assignment == nil {
		return
	}
	ack := *f.request.Body.(*kmsg.ConsumerGroupHeartbeatRequest)
	ack.MemberEpoch, ack.Topics = reply.MemberEpoch, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	for _, t := range reply.Assignment.Topics {
		ack.Topics = append(ack.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: t.Partitions})
	}
	reply.MemberEpoch = f.pretend(&ack).(*kmsg.ConsumerGroupHeartbeatResponse).MemberEpoch
}

// copyAssignment gives every member what the leader gave the first.
func (f *flawed) copyAssignment() {
	if sync, ok := f.request.Body.(*kmsg.SyncGroupRequest); ok {
		for i := range sync.GroupAssignment {
			sync.GroupAssignment[i].MemberAssignment = sync.GroupAssignment[0].MemberAssignment
		}
	}
	f.apply()
}

func (f *flawed) ignoreGeneration() {
	f.commitAs(func(commit *kmsg.OffsetCommitRequest, m coordinator.Member) bool { return m.ID == commit.MemberID })
}

func (f *flawed) ignoreMember() {
	f.commitAs(func(_ *kmsg.OffsetCommitRequest, m coordinator.Member) bool { return m.ClientID == f.request.ClientID })
}

// commitAs applies a commit as if a current member had sent it just now.
func (f *flawed) commitAs(passesFor func(*kmsg.OffsetCommitRequest, coordinator.Member) bool) {
	commit, _ := f.request.Body.(*kmsg.OffsetCommitRequest)
	for _, m := range f.core.Members(group) {
		if commit != nil && passesFor(commit, m) {
			commit.MemberID, commit.Generation = m.ID, m.Epoch
		}
	}
	f.apply()
}

// eachCommitted calls see for each partition of a commit that has been answered.
func (f *flawed) eachCommitted(reply kmsg.Response, see func(at coordinator.TopicPartition, offset int64, code int16)) {
	if commit, ok := f.request.Body.(*kmsg.OffsetCommitRequest); ok {
		for i, p := range commit.Topics[0].Partitions {
			see(coordinator.TopicPartition{Topic: topic, Partition: p.Partition}, p.Offset, reply.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[i].ErrorCode)
		}
	}
}

func (f *flawed) store(at coordinator.TopicPartition, offset int64) {
	f.keep(f.core.SeedOffset(f.now, group, at, offset))
}

// commitLazily writes offsets down every 700 ms, and loses the rest in a failover.
func (f *flawed) commitLazily() {
	if node := f.core.NodeFor(group); node != f.node {
		for index, offset := range f.buffered {
			f.store(coordinator.TopicPartition{Topic: topic, Partition: index}, offset)
		}
		f.node = node
	}
	if f.every(700 * time.Millisecond) {
		f.buffered = map[int32]int64{}
		for at, stored := range f.core.Offsets(group) {
			f.buffered[at.Partition] = stored.Offset
		}
	}
	f.apply()
}

// dropLastPartition acknowledges the whole of a commit, and stores all but one partition.
func (f *flawed) dropLastPartition() {
	before := f.core.Offsets(group)
	f.eachCommitted(f.apply(), func(at coordinator.TopicPartition, _ int64, _ int16) {
		if old, stored := before[at]; stored && at.Partition == 3 {
			f.store(at, old.Offset)
		}
	})
}

func (f *flawed) storeRefused() {
	f.eachCommitted(f.apply(), func(at coordinator.TopicPartition, offset int64, code int16) {
		if code == kerr.UnknownMemberID.Code {
			f.store(at, offset)
		}
	})
}

// forgetWhenEmpty loses a group's offsets with its last member.
func (f *flawed) forgetWhenEmpty() {
	if f.apply(); f.core.Summary(group).State != coordinator.Empty {
		return
	}
	for at := range f.core.Offsets(group) {
		f.store(at, -1)
	}
}

// inventOffset tells members an offset beyond the one that was committed.
func (f *flawed) inventOffset() {
	if reply, ok := f.apply().(*kmsg.OffsetFetchResponse); ok && f.request.ClientID == Suspect {
		if p := &reply.Topics[0].Partitions[0]; p.Offset > 0 {
			p.Offset += 3
		}
	}
}

// rebalanceAtWill gives a cause that nothing in the history bears out.
func (f *flawed) rebalanceAtWill() {
	if f.every(time.Second) {
		f.keep(f.core.ForceRebalance(f.now, group))
		for i := range f.out.Events {
			if e := &f.out.Events[i]; e.Cause == coordinator.Forced {
				e.Cause = coordinator.TopicChanged
			}
		}
	}
	f.apply()
}

func (f *flawed) ignorePeer() {
	if f.request.ClientID != peer {
		f.apply()
	}
}

// withholdPartition cuts the last partition from each assignment that it sends.
func (f *flawed) withholdPartition() {
	cut := func(partitions []int32) []int32 {
		return slices.DeleteFunc(slices.Clone(partitions), func(index int32) bool { return index == 3 })
	}
	switch reply := f.apply().(type) {
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if reply.Assignment != nil && len(reply.Assignment.Topics) > 0 {
			reply.Assignment.Topics[0].Partitions = cut(reply.Assignment.Topics[0].Partitions)
		}
	case *kmsg.SyncGroupResponse:
		if share, err := consumerproto.Assignment(reply.MemberAssignment); err == nil && len(share.Topics) > 0 {
			share.Topics[0].Partitions = cut(share.Topics[0].Partitions)
			reply.MemberAssignment = share.AppendTo(nil)
		}
	}
}

// keepTheDead takes one member's heartbeat for everyone's.
func (f *flawed) keepTheDead() {
	f.apply()
	for _, m := range f.core.Members(group) {
		if m.ClientID == peer {
			f.member = m.ID
		}
		switch {
		case m.ID != f.member || !f.core.Summary(group).Settled:
		case m.Type == coordinator.Classic:
			f.pretend(&kmsg.HeartbeatRequest{Version: 4, Group: group, MemberID: m.ID, Generation: m.Epoch})
		default:
			f.pretend(&kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: group, MemberID: m.ID, MemberEpoch: m.Epoch, RebalanceTimeoutMillis: -1})
		}
	}
}

// expireTheLiving ends a session that has just been renewed.
func (f *flawed) expireTheLiving() {
	f.apply()
	if beat, ok := f.request.Body.(*kmsg.HeartbeatRequest); ok {
		f.member = beat.MemberID
	} else if beat, ok := f.request.Body.(*kmsg.ConsumerGroupHeartbeatRequest); ok {
		f.member = beat.MemberID
	}
	if f.every(3*time.Second) && f.member != "" {
		f.keep(f.core.ExpireMember(f.now, group, f.member))
	}
}
