package coordinator_test

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/internal/consumerproto"
)

type style string

const (
	eager       style = "eager"
	cooperative style = "cooperative"
	modern      style = "KIP-848"
)

// member is a correct client at the level of the protocol. It knows only what
// replies told it, and sends one request each time it is asked to act.
type member struct {
	*world
	style    style
	instance *string
	topics   []string
	pattern  string
	assignor *string

	id      string
	epoch   int32
	owned   []coordinator.TopicPartition
	waiting bool
	gone    bool

	// Classic only.
	mustJoin, mustSync bool
	passedOver         bool // static, and absent when a join phase ended
	plan               []kmsg.SyncGroupRequestGroupAssignment
	seen, joinedSeeing int // world.changes
	// KIP-848 only.
	inSync bool
	claims []kmsg.ConsumerGroupHeartbeatRequestTopic
}

func (m *member) next() kmsg.Request {
	switch {
	case m.style == modern:
		return m.modernHeartbeat()
	case m.mustSync:
		return &kmsg.SyncGroupRequest{Version: 4, Group: group, MemberID: m.id, InstanceID: m.instance, Generation: m.epoch, GroupAssignment: m.plan}
	case m.mustJoin || m.seen != m.changes:
		return m.join()
	}
	return &kmsg.HeartbeatRequest{Version: 4, Group: group, MemberID: m.id, InstanceID: m.instance, Generation: m.epoch}
}

func (m *member) modernHeartbeat() *kmsg.ConsumerGroupHeartbeatRequest {
	r := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: group, MemberID: m.id, MemberEpoch: m.epoch, InstanceID: m.instance, RebalanceTimeoutMillis: -1}
	if !m.inSync {
		r.RebalanceTimeoutMillis, r.ServerAssignor = rebalanceMillis, m.assignor
		r.SubscribedTopicNames, r.SubscribedTopicRegex = append([]string{}, m.topics...), &m.pattern
		r.Topics = append([]kmsg.ConsumerGroupHeartbeatRequestTopic{}, m.claims...)
	}
	return r
}

func (m *member) join() kmsg.Request {
	if m.style == eager {
		m.owned = nil
	}
	m.mustJoin, m.joinedSeeing = true, m.changes
	if m.instance != nil && m.id == "" { // a returning instance is not asked to assign
		m.joinedSeeing = -1
	}
	s := kmsg.ConsumerMemberMetadata{Version: 2, Topics: m.topics, Generation: m.epoch}
	for _, p := range m.owned {
		s.OwnedPartitions = append(s.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: p.Topic, Partitions: []int32{p.Partition}})
	}
	return &kmsg.JoinGroupRequest{
		Version: 9, Group: group, MemberID: m.id, InstanceID: m.instance, ProtocolType: "consumer",
		SessionTimeoutMillis: sessionMillis, RebalanceTimeoutMillis: rebalanceMillis,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: string(m.style), Metadata: s.AppendTo(nil)}},
	}
}

func (m *member) farewell() kmsg.Request {
	m.owned, m.gone = nil, true
	if m.style != modern {
		return &kmsg.LeaveGroupRequest{Version: 1, Group: group, MemberID: m.id}
	}
	r := m.modernHeartbeat()
	if r.MemberEpoch = -1; m.instance != nil {
		r.MemberEpoch = -2
	}
	return r
}

// hear takes a reply, or with nil learns that it was lost.
func (m *member) hear(reply kmsg.Response) {
	m.waiting = false
	switch r := reply.(type) {
	case nil:
		m.inSync, m.mustJoin, m.mustSync = false, m.mustJoin || m.mustSync, false
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if m.ok(r.ErrorCode) {
			m.hearModern(r)
		}
	case *kmsg.HeartbeatResponse:
		m.ok(r.ErrorCode)
	case *kmsg.JoinGroupResponse:
		if r.ErrorCode == kerr.MemberIDRequired.Code {
			m.id = r.MemberID
		} else if m.ok(r.ErrorCode) {
			m.id, m.epoch, m.plan, m.mustSync = r.MemberID, r.Generation, m.lead(r.Members), true
		}
	case *kmsg.SyncGroupResponse:
		if m.ok(r.ErrorCode) {
			m.hearAssignment(r.MemberAssignment)
		}
	}
}

func (m *member) ok(code int16) bool {
	switch code {
	case 0:
		return true
	case kerr.NotCoordinator.Code, kerr.CoordinatorLoadInProgress.Code, kerr.UnreleasedInstanceID.Code:
	case kerr.RebalanceInProgress.Code:
		m.mustJoin = true
	case kerr.UnknownMemberID.Code, kerr.FencedInstanceID.Code, kerr.FencedMemberEpoch.Code,
		kerr.IllegalGeneration.Code, kerr.GroupIDNotFound.Code, kerr.UnknownServerError.Code:
		m.owned, m.claims, m.epoch, m.mustJoin = nil, nil, 0, true
		if m.style != modern && code != kerr.IllegalGeneration.Code {
			m.id = ""
		}
	default:
		m.t.Fatalf("a correct %s member got %v", m.style, kerr.ErrorForCode(code))
	}
	m.hear(nil)
	return false
}

func (m *member) hearModern(r *kmsg.ConsumerGroupHeartbeatResponse) {
	if r.MemberEpoch < m.epoch {
		m.t.Fatalf("the epoch of %s fell from %d to %d", m.id, m.epoch, r.MemberEpoch)
	}
	m.epoch, m.inSync = r.MemberEpoch, true
	if r.Assignment == nil {
		return
	}
	before := m.owned
	m.owned, m.claims = nil, nil
	for _, t := range r.Assignment.Topics {
		m.claims = append(m.claims, kmsg.ConsumerGroupHeartbeatRequestTopic(t))
		for _, p := range t.Partitions {
			m.owned = append(m.owned, coordinator.TopicPartition{Topic: m.names[t.TopicID], Partition: p})
		}
	}
	m.inSync = slices.Equal(before, m.owned)
}

func (m *member) hearAssignment(b []byte) {
	a, err := consumerproto.Assignment(b)
	if err != nil {
		m.t.Fatalf("%v", err)
	}
	before := m.owned
	m.owned = nil
	for _, t := range a.Topics {
		for _, p := range t.Partitions {
			if _, live := m.partitions[t.Topic]; live {
				m.owned = append(m.owned, coordinator.TopicPartition{Topic: t.Topic, Partition: p})
			}
		}
	}
	revoked := slices.ContainsFunc(before, func(p coordinator.TopicPartition) bool { return !slices.Contains(m.owned, p) })
	m.mustSync, m.mustJoin, m.seen, m.passedOver = false, revoked, m.joinedSeeing, false
}

// lead deals each topic round its subscribers, holding back what another still owns.
func (m *member) lead(peers []kmsg.JoinGroupResponseMember) (plan []kmsg.SyncGroupRequestGroupAssignment) {
	owners, subscribers := map[coordinator.TopicPartition]string{}, map[string][]string{}
	for _, peer := range peers {
		s, _ := consumerproto.Subscription(peer.ProtocolMetadata)
		for _, t := range s.Topics {
			subscribers[t] = append(subscribers[t], peer.MemberID)
		}
		for _, t := range s.OwnedPartitions {
			owners[coordinator.TopicPartition{Topic: t.Topic, Partition: t.Partitions[0]}] = peer.MemberID
		}
	}
	dealt := map[string][]kmsg.ConsumerMemberAssignmentTopic{}
	for _, t := range slices.Sorted(maps.Keys(subscribers)) {
		slices.Sort(subscribers[t])
		for p := range m.partitions[t] {
			to := subscribers[t][int(p)%len(subscribers[t])]
			if owner, held := owners[coordinator.TopicPartition{Topic: t, Partition: p}]; !held || owner == to {
				dealt[to] = append(dealt[to], kmsg.ConsumerMemberAssignmentTopic{Topic: t, Partitions: []int32{p}})
			}
		}
	}
	for _, peer := range peers {
		a := kmsg.ConsumerMemberAssignment{Topics: dealt[peer.MemberID]}
		plan = append(plan, kmsg.SyncGroupRequestGroupAssignment{MemberID: peer.MemberID, MemberAssignment: a.AppendTo(nil)})
	}
	return plan
}
