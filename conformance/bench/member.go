package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/internal/fidelity"
)

// A member does the least that its protocol allows, so that the server is what is measured.
type member struct {
	*session
	conn        *fidelity.Conn
	ledger      *ledger
	name, group string
	classic     bool
	leaving     atomic.Bool

	id      string
	epoch   int32 // or generation
	owned   []int32
	joined  bool
	unacked bool
	leftAt  time.Time
}

const timeoutMillis = 60_000

func (s *session) newMember(name, group string, classic bool, l *ledger) (m *member, err error) {
	m = &member{session: s, ledger: l, name: name, group: group, classic: classic}
	if !classic {
		m.id = fmt.Sprintf("%.22s", name+"-AAAAAAAAAAAAAAAAAAAAAA") // as long as a real one
	}
	m.conn, err = s.dial(name)
	return m, err
}

// run heartbeats as fast as replies come, until it is told to leave.
func (m *member) run() error {
	for !m.leaving.Load() {
		if err := m.step(); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	m.leftAt = time.Now()
	if err := m.ledger.own(m, nil); err != nil {
		return err
	}
	if m.ledger.strike(); m.classic {
		left, err := fidelity.Ask[*kmsg.LeaveGroupResponse](m.conn, &kmsg.LeaveGroupRequest{Version: 1, Group: m.group, MemberID: m.id})
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(left.ErrorCode)
	}
	m.epoch, m.unacked = -1, false
	return m.step()
}

func (m *member) step() error {
	switch {
	case !m.classic:
		return m.consumerStep()
	case !m.joined:
		return m.join()
	}
	beat, err := fidelity.Ask[*kmsg.HeartbeatResponse](m.conn, m.heartbeat())
	if err != nil || beat.ErrorCode == 0 {
		return err
	}
	return m.rejoinAfter(beat.ErrorCode)
}

func (m *member) heartbeat() kmsg.Request {
	if m.classic {
		return &kmsg.HeartbeatRequest{Version: 3, Group: m.group, MemberID: m.id, Generation: m.epoch}
	}
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: m.group, MemberID: m.id, MemberEpoch: m.epoch, RebalanceTimeoutMillis: -1}
	switch {
	case m.epoch == 0:
		// The mock aborts on a null regex.
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames, req.SubscribedTopicRegex = timeoutMillis, []string{topic}, new("")
		req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	case m.unacked && len(m.owned) == 0:
		req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	case m.unacked:
		req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{{TopicID: m.topicID, Partitions: m.owned}}
	}
	return req
}

func (m *member) consumerStep() error {
	reply, err := fidelity.Ask[*kmsg.ConsumerGroupHeartbeatResponse](m.conn, m.heartbeat())
	if err != nil {
		return err
	}
	if reply.ErrorCode != 0 || m.epoch < 0 {
		return kerr.ErrorForCode(reply.ErrorCode)
	}
	if m.epoch, m.unacked = reply.MemberEpoch, reply.Assignment != nil; !m.unacked {
		return nil
	}
	var assigned []int32
	for _, t := range reply.Assignment.Topics {
		if t.TopicID != m.topicID {
			return fmt.Errorf("assigned an unknown topic, %x", t.TopicID)
		}
		assigned = append(assigned, t.Partitions...)
	}
	return m.ledger.own(m, assigned)
}

func (m *member) rejoinAfter(code int16) error {
	if code != kerr.RebalanceInProgress.Code && code != kerr.IllegalGeneration.Code && code != kerr.MemberIDRequired.Code {
		return kerr.ErrorForCode(code)
	}
	m.joined = false
	return m.ledger.own(m, nil)
}

var subscription = (&kmsg.ConsumerMemberMetadata{Topics: []string{topic}}).AppendTo(nil)

func (m *member) join() error {
	joined, err := fidelity.Ask[*kmsg.JoinGroupResponse](m.conn, &kmsg.JoinGroupRequest{
		Version: 5, Group: m.group, MemberID: m.id, SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: timeoutMillis,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription}},
	})
	if err != nil {
		return err
	}
	if joined.MemberID != "" {
		m.id = joined.MemberID
	}
	if m.epoch = joined.Generation; joined.ErrorCode != 0 {
		return m.rejoinAfter(joined.ErrorCode)
	}
	synced, err := fidelity.Ask[*kmsg.SyncGroupResponse](m.conn, &kmsg.SyncGroupRequest{
		Version: 3, Group: m.group, MemberID: m.id, Generation: m.epoch, GroupAssignment: shareOut(len(m.ledger.owners), joined.Members),
	})
	if err != nil {
		return err
	}
	if synced.ErrorCode != 0 {
		return m.rejoinAfter(synced.ErrorCode)
	}
	var assignment kmsg.ConsumerMemberAssignment
	if err := assignment.ReadFrom(synced.MemberAssignment); err != nil || len(assignment.Topics) != 1 {
		return fmt.Errorf("the assignment %x is not what the leader sent", synced.MemberAssignment)
	}
	m.joined = true
	return m.ledger.own(m, assignment.Topics[0].Partitions)
}

// shareOut is a leader's work. Other members are shown nobody.
func shareOut(partitions int, members []kmsg.JoinGroupResponseMember) (shares []kmsg.SyncGroupRequestGroupAssignment) {
	for i, to := range members {
		share := kmsg.ConsumerMemberAssignmentTopic{Topic: topic}
		for p := i * partitions / len(members); p < (i+1)*partitions/len(members); p++ {
			share.Partitions = append(share.Partitions, int32(p))
		}
		encoded := (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{share}}).AppendTo(nil)
		shares = append(shares, kmsg.SyncGroupRequestGroupAssignment{MemberID: to.MemberID, MemberAssignment: encoded})
	}
	return shares
}
