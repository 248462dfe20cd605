package coordinator_test

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/internal/consumerproto"
)

// failure names an error code, and is empty for success.
func failure(code int16) string {
	if code == 0 {
		return ""
	}
	return kerr.TypedErrorForCode(code).Message
}

func (s *stage) result(topic string, id [16]byte, index int32, code int16, success string) string {
	return fmt.Sprintf("%s-%d:%s", cmp.Or(topic, s.named[id[0]]), index, cmp.Or(failure(code), success))
}

func spellBytes(assignment []byte) string {
	a, _ := consumerproto.Assignment(assignment)
	var list []coordinator.TopicPartition
	for _, t := range a.Topics {
		list = appendPartitions(list, t.Topic, t.Partitions)
	}
	return spell(list)
}

func spellAssignment(a kmsg.Assignment) string {
	var list []coordinator.TopicPartition
	for _, t := range a.TopicPartitions {
		list = appendPartitions(list, t.Topic, t.Partitions)
	}
	return spell(list)
}

func appendPartitions(list []coordinator.TopicPartition, topic string, indexes []int32) []coordinator.TopicPartition {
	for _, index := range indexes {
		list = append(list, coordinator.TopicPartition{Topic: topic, Partition: index})
	}
	return list
}

// describe puts a reply into words as a client would decode it, and notes the
// id and the epoch that it tells.
func (s *stage) describe(asker string, reply kmsg.Response) []string {
	if reply == nil {
		return []string{"(never answered)"}
	}
	decoded := kmsg.ResponseForKey(reply.Key())
	decoded.SetVersion(reply.GetVersion())
	if err := decoded.ReadFrom(reply.AppendTo(nil)); err != nil {
		s.t.Fatal(err)
	}
	switch r := decoded.(type) {
	case *kmsg.JoinGroupResponse:
		return s.describeJoin(asker, r)
	case *kmsg.SyncGroupResponse:
		return []string{cmp.Or(failure(r.ErrorCode), "assigned="+spellBytes(r.MemberAssignment))}
	case *kmsg.HeartbeatResponse:
		return []string{cmp.Or(failure(r.ErrorCode), "ok")}
	case *kmsg.LeaveGroupResponse:
		if len(r.Members) > 0 {
			return []string{"member:" + cmp.Or(failure(r.Members[0].ErrorCode), "left")}
		}
		return []string{cmp.Or(failure(r.ErrorCode), "left")}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		return s.describeHeartbeat(asker, r)
	}
	return append(s.describeOffsets(decoded), s.describeGroups(decoded)...)
}

func (s *stage) describeJoin(asker string, r *kmsg.JoinGroupResponse) []string {
	if r.ErrorCode == 0 || r.ErrorCode == kerr.MemberIDRequired.Code {
		s.alias(r.MemberID, asker)
		s.ids[asker], s.epochs[asker] = r.MemberID, r.Generation
	}
	if r.ErrorCode != 0 {
		return []string{failure(r.ErrorCode)}
	}
	var members []string
	for _, m := range r.Members {
		members = append(members, s.aliases[m.MemberID])
	}
	return []string{
		fmt.Sprint("generation=", r.Generation), "protocol=" + *r.Protocol, "leader=" + s.aliases[r.LeaderID],
		when(members != nil, "members=", members), when(r.SkipAssignment, "skip-assignment"),
	}
}

func (s *stage) describeHeartbeat(asker string, r *kmsg.ConsumerGroupHeartbeatResponse) []string {
	if r.ErrorCode != 0 {
		return []string{failure(r.ErrorCode)}
	}
	s.ids[asker], s.epochs[asker] = *r.MemberID, r.MemberEpoch
	words := []string{fmt.Sprint("epoch=", r.MemberEpoch)}
	if interval := r.HeartbeatIntervalMillis; interval != 100 && interval != 0 {
		words = append(words, fmt.Sprint("interval=", interval))
	}
	if r.Assignment != nil {
		var list []coordinator.TopicPartition
		for _, t := range r.Assignment.Topics {
			list = appendPartitions(list, s.named[t.TopicID[0]], t.Partitions)
		}
		words = append(words, "assigned="+spell(list))
	}
	return words
}

func (s *stage) describeOffsets(reply kmsg.Response) (words []string) {
	switch r := reply.(type) {
	case *kmsg.OffsetCommitResponse:
		for _, t := range r.Topics {
			words = append(words, s.result(t.Topic, t.TopicID, t.Partitions[0].Partition, t.Partitions[0].ErrorCode, "ok"))
		}
	case *kmsg.TxnOffsetCommitResponse:
		for _, t := range r.Topics {
			words = append(words, s.result(t.Topic, t.TopicID, t.Partitions[0].Partition, t.Partitions[0].ErrorCode, "ok"))
		}
	case *kmsg.OffsetDeleteResponse:
		words = append(words, failure(r.ErrorCode))
		for _, t := range r.Topics {
			words = append(words, s.result(t.Topic, [16]byte{}, t.Partitions[0].Partition, t.Partitions[0].ErrorCode, "ok"))
		}
	case *kmsg.OffsetFetchResponse:
		words = append(words, failure(r.ErrorCode))
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				words = append(words, s.result(t.Topic, [16]byte{}, p.Partition, p.ErrorCode, fmt.Sprint(p.Offset)), *p.Metadata)
			}
		}
		for _, g := range r.Groups {
			words = append(words, g.Group+":", failure(g.ErrorCode))
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					words = append(words, s.result(t.Topic, t.TopicID, p.Partition, p.ErrorCode, fmt.Sprint(p.Offset)), *p.Metadata)
				}
			}
		}
	}
	return words
}

func (s *stage) describeGroups(reply kmsg.Response) (words []string) {
	switch r := reply.(type) {
	case *kmsg.DeleteGroupsResponse:
		for _, g := range r.Groups {
			words = append(words, g.Group+":"+cmp.Or(failure(g.ErrorCode), "deleted"))
		}
	case *kmsg.ListGroupsResponse:
		words = append(words, failure(r.ErrorCode))
		for _, g := range r.Groups {
			words = append(words, fmt.Sprintf("%s(%s %s %q)", g.Group, g.GroupType, g.GroupState, g.ProtocolType))
		}
	case *kmsg.DescribeGroupsResponse:
		for _, g := range r.Groups {
			words = append(words, g.Group+":", failure(g.ErrorCode), g.State, g.ProtocolType, g.Protocol)
			for _, m := range g.Members {
				words = append(words, s.aliases[m.MemberID]+"="+spellBytes(m.MemberAssignment))
			}
		}
	case *kmsg.ConsumerGroupDescribeResponse:
		for _, g := range r.Groups {
			words = append(words, g.Group+":", cmp.Or(failure(g.ErrorCode), fmt.Sprintf("%s epoch=%d/%d %s", g.State, g.AssignmentEpoch, g.Epoch, g.AssignorName)))
			for _, m := range g.Members {
				words = append(words, fmt.Sprintf("%s@%d=%s->%s", s.aliases[m.MemberID], m.MemberEpoch, spellAssignment(m.Assignment), spellAssignment(m.TargetAssignment)))
			}
		}
	}
	return words
}
