package coordinator_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"example.com/fakebroker/coordinator"
)

// unruly sends requests that follow no protocol, but name real members often
// enough to get past the first checks.
type unruly struct{ *world }

func (u unruly) sender() (id string, instance *string, epoch int32) {
	id, epoch = pick(u.world, []string{"", "a", "b"}), int32(u.choose(5)-2)
	instance = pick(u.world, []*string{nil, nil, new("x"), new("y")})
	if members := u.c.Members(group); len(members) > 0 && u.choose(4) > 0 {
		m := pick(u.world, members)
		if id = m.ID; u.choose(4) > 0 {
			epoch, instance = m.Epoch, nil
		}
	}
	return id, instance, epoch
}

func (u unruly) bytes() []byte {
	s := kmsg.ConsumerMemberMetadata{Version: int16(u.choose(4)), Topics: topicNames[u.choose(3):]}
	a := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: pick(u.world, topicNames), Partitions: []int32{0, 0, 99, -1}}}}
	return pick(u.world, [][]byte{s.AppendTo(nil), s.AppendTo(nil), s.AppendTo(nil), a.AppendTo(nil), nil})
}

func (u unruly) request() kmsg.Request {
	id, instance, epoch := u.sender()
	millis := pick(u.world, []int32{9000, 9000, 1, 0, -1})
	name := pick(u.world, topicNames)
	switch u.choose(12) {
	case 0, 1, 2:
		r := &kmsg.JoinGroupRequest{Group: group, MemberID: id, InstanceID: instance, SessionTimeoutMillis: 9000, RebalanceTimeoutMillis: millis, ProtocolType: "consumer"}
		for range u.choose(4) {
			r.Protocols = append(r.Protocols, kmsg.JoinGroupRequestProtocol{Name: pick(u.world, []string{"p", "q", ""}), Metadata: u.bytes()})
		}
		return r
	case 3, 4:
		other, _, _ := u.sender()
		plan := []kmsg.SyncGroupRequestGroupAssignment{{MemberID: id, MemberAssignment: u.bytes()}, {MemberID: other, MemberAssignment: u.bytes()}}
		return &kmsg.SyncGroupRequest{Group: group, MemberID: id, InstanceID: instance, Generation: epoch, GroupAssignment: plan}
	case 5, 6, 7:
		return &kmsg.ConsumerGroupHeartbeatRequest{
			Group: group, MemberID: id, InstanceID: instance, MemberEpoch: epoch * int32(u.choose(2)), RebalanceTimeoutMillis: millis,
			SubscribedTopicNames: pick(u.world, [][]string{nil, {}, topicNames, {name, name}}),
			SubscribedTopicRegex: pick(u.world, []*string{nil, new(""), new("t.*"), new("t1"), new("(")}),
			ServerAssignor:       pick(u.world, []*string{nil, new("range"), new("uniform")}),
			Topics:               pick(u.world, [][]kmsg.ConsumerGroupHeartbeatRequestTopic{nil, {}, {}, {{TopicID: u.ids[name], Partitions: []int32{0, -1}}}}),
		}
	case 8:
		leaver := kmsg.LeaveGroupRequestMember{MemberID: id, InstanceID: instance}
		return &kmsg.LeaveGroupRequest{Group: group, MemberID: id, Members: []kmsg.LeaveGroupRequestMember{leaver, leaver}}
	case 9:
		return &kmsg.OffsetCommitRequest{Group: group, MemberID: id, Generation: epoch, Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: name, TopicID: u.ids[name], Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 2)},
		}}
	}
	return pick(u.world, []kmsg.Request{
		&kmsg.HeartbeatRequest{Group: group, MemberID: id, InstanceID: instance, Generation: epoch},
		&kmsg.OffsetFetchRequest{Group: group, Groups: []kmsg.OffsetFetchRequestGroup{{Group: group, MemberEpoch: -1}}},
		&kmsg.OffsetDeleteRequest{Group: group},
		&kmsg.DescribeGroupsRequest{Groups: []string{group}},
		&kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}},
		&kmsg.DeleteGroupsRequest{Groups: []string{group}},
		&kmsg.ListGroupsRequest{},
	})
}

func (u unruly) step() {
	id, _, _ := u.sender()
	switch u.choose(30) {
	case 0, 1:
		u.pass(time.Duration(u.choose(6)) * time.Second)
	case 2:
		u.grow(pick(u.world, topicNames))
	case 3:
		u.deleteTopic(pick(u.world, topicNames))
	case 4:
		u.try(u.c.ExpireMember(u.now, group, id))
	case 5:
		u.try(u.c.FenceMember(u.now, group, id))
	case 6:
		u.try(u.c.ForceRebalance(u.now, group))
	case 7:
		u.try(u.c.MoveGroup(u.now, group, int32(u.choose(2)), time.Duration(u.choose(2))))
		u.pass(1)
	default:
		r := u.request()
		lowest, highest, _ := coordinator.Versions(r.Key())
		r.SetVersion(lowest + int16(u.choose(int(highest-lowest)+1)))
		u.send(&member{gone: true}, r)
	}
}

func playUnruly(t fataler, seed uint64) string {
	choose := rand.New(rand.NewPCG(seed, 0)).IntN
	size := []string{"2", "100"}[choose(2)]
	u := unruly{newWorld(t, choose, settings(t, []string{"test", "kafka"}[choose(2)], map[string]string{
		"group.max.size": size, "group.consumer.max.size": size,
		"group.consumer.migration.policy": []string{"bidirectional", "upgrade"}[choose(2)],
	}))}
	u.trace = &tracer{}
	for range 200 {
		u.step()
		if told, is := len(u.enrolled), u.c.Summary(group).Members; told != is {
			t.Fatalf("the events tell of %d members, the group has %d\n%s", told, is, u.trace)
		}
	}
	u.pass(30 * 24 * time.Hour)
	if _, timerLeft := u.c.NextDeadline(); timerLeft || len(u.asked) > 0 || len(u.c.Groups()) > 0 {
		t.Fatalf("a month later: a timer %v, tokens %v, groups %v\n%s", timerLeft, u.asked, u.c.Groups(), u.trace)
	}
	return u.trace.String()
}

func TestPropertyAnyRequestsAreAnsweredOnceAndLeaveNothingBehind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		if diff := cmp.Diff(playUnruly(t, seed), playUnruly(t, seed)); diff != "" {
			t.Fatal(diff)
		}
	})
}
