package coordinator_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

func TestOnlyChangesAreWritten(t *testing.T) {
	c := newCrowd(t, 1, 10).form(1, everything)
	member, commit := c.members[0], commitOfTen()
	commit.MemberID, commit.Generation, commit.Topics[0].Partitions = member.MemberID, member.MemberEpoch, commit.Topics[0].Partitions[:1]
	for _, step := range []struct {
		request kmsg.Request
		want    []coordinator.Record
	}{
		{member, []coordinator.Record{}},
		{commit, []coordinator.Record{{Kind: coordinator.OffsetRecord, Group: group, Key: "t0"}}},
		{&kmsg.LeaveGroupRequest{Group: group, MemberID: member.MemberID}, []coordinator.Record{
			{Kind: coordinator.MemberRecord, Group: group, Key: member.MemberID, Tombstone: true},
			{Kind: coordinator.ConsumerGroupRecord, Group: group},
		}},
		{&kmsg.DeleteGroupsRequest{Groups: []string{group}}, []coordinator.Record{
			{Kind: coordinator.OffsetRecord, Group: group, Key: "t0", Tombstone: true},
			{Kind: coordinator.ConsumerGroupRecord, Group: group, Tombstone: true},
		}},
	} {
		if diff := cmp.Diff(step.want, c.c.Handle(c.now, coordinator.Request{Body: step.request}).Records); diff != "" {
			t.Errorf("%T:\n%s", step.request, diff)
		}
	}
}

func TestAHeartbeatAllocatesOnlyItsReply(t *testing.T) {
	c := newCrowd(t, 1, 1000).form(100, everything)
	if allocations := testing.AllocsPerRun(100, func() { c.beat(c.members[0]) }); allocations > 1 {
		t.Errorf("%v allocations", allocations)
	}
}
