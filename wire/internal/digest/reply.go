package digest

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
	"example.com/fakebroker/wire/internal/shape"
)

// Reply returns the answer to one part of a request, given by its place and its group.
func (d *Digester) Reply(req kmsg.Request, resp kmsg.Response, part int, group string) *history.Reply {
	switch resp := resp.(type) {
	case *kmsg.HeartbeatResponse:
		if resp.ErrorCode == 0 {
			return heartbeatAccepted
		}
		return failed(resp.ErrorCode)
	case *kmsg.ConsumerGroupHeartbeatResponse:
		return d.consumerHeartbeatReply(resp)
	case *kmsg.JoinGroupResponse:
		return d.joined(req.(*kmsg.JoinGroupRequest), resp)
	case *kmsg.SyncGroupResponse:
		r := failed(resp.ErrorCode)
		if resp.ErrorCode == 0 {
			r.Assigned = d.assignment(req.(*kmsg.SyncGroupRequest), resp.MemberAssignment)
		}
		return r
	case *kmsg.LeaveGroupResponse:
		return left(req.(*kmsg.LeaveGroupRequest), resp)
	case *kmsg.OffsetCommitResponse:
		return &history.Reply{Partitions: d.appendCommitted(nil, resp)}
	case *kmsg.TxnOffsetCommitResponse:
		return d.txnCommitted(resp)
	case *kmsg.OffsetFetchResponse:
		return d.offsetsFetched(resp, part, group)
	case *kmsg.OffsetDeleteResponse:
		return offsetsDeleted(resp)
	case *kmsg.DeleteGroupsResponse:
		return failed(find(resp.Groups, part, func(g kmsg.DeleteGroupsResponseGroup) bool { return g.Group == group }).ErrorCode)
	case *kmsg.FindCoordinatorResponse:
		if resp.Version < 4 {
			return &history.Reply{Error: history.ErrorCode(resp.ErrorCode), Node: resp.NodeID}
		}
		c := find(resp.Coordinators, part, func(c kmsg.FindCoordinatorResponseCoordinator) bool { return c.Key == group || group == "" })
		return &history.Reply{Error: history.ErrorCode(c.ErrorCode), Node: c.NodeID}
	case *kmsg.FetchResponse:
		return d.fetched(resp)
	case *kmsg.ProduceResponse:
		return d.produced(resp)
	case *kmsg.ListOffsetsResponse:
		return offsetsListed(resp)
	case *kmsg.MetadataResponse:
		return d.metadataReply(resp)
	}
	return failed(shape.Code(resp))
}

// heartbeatAccepted is shared, since a history's replies never change.
var heartbeatAccepted = new(history.Reply)

func failed(code int16) *history.Reply { return &history.Reply{Error: history.ErrorCode(code)} }

// find returns the matching answer, or zero. Answers nearly always keep the order of the request.
func find[T any](answers []T, likely int, match func(T) bool) (answer T) {
	if likely >= len(answers) || !match(answers[likely]) {
		likely = slices.IndexFunc(answers, match)
	}
	if likely >= 0 {
		answer = answers[likely]
	}
	return answer
}

func bareHeartbeatReply(resp *kmsg.ConsumerGroupHeartbeatResponse) history.Reply {
	return history.Reply{
		Error: history.ErrorCode(resp.ErrorCode), Member: text(resp.MemberID), Generation: resp.MemberEpoch,
		HeartbeatInterval: millis(resp.HeartbeatIntervalMillis),
	}
}

func (d *Digester) consumerHeartbeatReply(resp *kmsg.ConsumerGroupHeartbeatResponse) *history.Reply {
	r := new(bareHeartbeatReply(resp))
	if resp.Assignment != nil {
		r.Assigned = make(history.Partitions, len(resp.Assignment.Topics))
		for i, t := range resp.Assignment.Topics {
			r.Assigned[i] = d.topic("", t.TopicID).list(t.Partitions)
		}
	}
	return r
}

func (d *Digester) joined(req *kmsg.JoinGroupRequest, resp *kmsg.JoinGroupResponse) *history.Reply {
	r := failed(resp.ErrorCode)
	r.Member, r.Generation, r.Leader, r.Protocol = resp.MemberID, resp.Generation, resp.LeaderID, text(resp.Protocol)
	for _, m := range resp.Members {
		r.Members = append(r.Members, history.Member{ID: m.MemberID, Instance: text(m.InstanceID)})
	}
	switch {
	case resp.ErrorCode != 0:
	case req.ProtocolType == consumerproto.ProtocolType:
		d.opaque.Delete(req.Group)
	default:
		d.opaque.Store(req.Group, true)
	}
	return r
}

func left(req *kmsg.LeaveGroupRequest, resp *kmsg.LeaveGroupResponse) *history.Reply {
	r := failed(resp.ErrorCode)
	if resp.Version < 3 {
		r.Members = []history.Member{{ID: req.MemberID, Error: r.Error}}
		return r
	}
	for _, m := range resp.Members {
		r.Members = append(r.Members, history.Member{ID: m.MemberID, Instance: text(m.InstanceID), Error: history.ErrorCode(m.ErrorCode)})
	}
	return r
}

func (d *Digester) metadataReply(resp *kmsg.MetadataResponse) *history.Reply {
	r := failed(resp.ErrorCode)
	for _, t := range resp.Topics {
		topic := history.TopicMetadata{Name: d.topic(text(t.Topic), t.TopicID).name, Error: history.ErrorCode(t.ErrorCode), Partitions: int32(len(t.Partitions))}
		for _, p := range t.Partitions {
			if p.Leader < 0 || p.ErrorCode == kerr.LeaderNotAvailable.Code {
				topic.Leaderless = append(topic.Leaderless, p.Partition)
			}
		}
		r.Topics = append(r.Topics, topic)
	}
	return r
}
