package fidelity

import (
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (p *player) join(a *args) error {
	m := p.member(a)
	return p.park(m, a, p.joinRequest(m, a))
}

// enter joins as a new dynamic member: it fetches an id, and joins with it.
func (p *player) enter(a *args) error {
	m := p.member(a)
	req := p.joinRequest(m, a)
	req.MemberID = ""
	if err := p.park(m, a, req); err != nil {
		return err
	}
	if err := p.collect([]string{"<- "}); err != nil {
		return err
	}
	if len(p.replies) != 1 || !strings.HasPrefix(p.replies[0], "<- "+kerr.MemberIDRequired.Message) {
		return nil
	}
	p.replies, req.MemberID = nil, m.id
	return p.park(m, a, req)
}

func (p *player) joinRequest(m *member, a *args) *kmsg.JoinGroupRequest {
	m.rememberJoin(a)
	m.sessionMillis = a.millis("session", m.sessionMillis)
	m.protocolType = a.text("type", m.protocolType)
	m.protocols = a.list("protocols", m.protocols)
	m.data = a.nullable("data", m.data)

	who := p.identity(m, a, "")
	metadata := p.encodeSubscription(m, a)
	return &kmsg.JoinGroupRequest{
		Group: who.group, MemberID: who.id, InstanceID: who.instance,
		SessionTimeoutMillis: m.sessionMillis, RebalanceTimeoutMillis: m.rebalanceMillis,
		ProtocolType: m.protocolType,
		Protocols: mapped(m.protocols, func(name string) kmsg.JoinGroupRequestProtocol {
			return kmsg.JoinGroupRequestProtocol{Name: name, Metadata: metadata}
		}),
	}
}

func (p *player) learnJoin(m *member, r *kmsg.JoinGroupResponse) {
	p.learnID(m.name, r.MemberID)
	switch r.ErrorCode {
	case 0:
		m.id = r.MemberID
		m.setEpoch(r.Generation)
		if r.Protocol != nil {
			m.protocol = *r.Protocol
		}
	case kerr.MemberIDRequired.Code:
		m.id = r.MemberID
	case kerr.UnknownMemberID.Code:
		if r.MemberID == m.id || r.MemberID == "" {
			m.id = "" // as every client does
		}
	}
}

func (p *player) showJoin(r *kmsg.JoinGroupResponse) string {
	leader := p.showID(r.LeaderID)
	if p.free["leader"] && p.memberNames[r.LeaderID] != "" {
		leader = "any"
	}
	return words(showCode(r.ErrorCode), field("id", p.showOwnID(r.MemberID), ""), field("gen", r.Generation, -1),
		nullableField("type", r.ProtocolType), p.showProtocol(r.Protocol), field("leader", leader, ""))
}

func (p *player) showProtocol(name *string) string {
	if p.free["protocol"] && name != nil && *name != "" {
		return "protocol=any"
	}
	return nullableField("protocol", name)
}

// showRoster shows the part of a JoinGroup reply that is meant for the leader.
func (p *player) showRoster(r *kmsg.JoinGroupResponse) string {
	members := mapped(r.Members, func(m kmsg.JoinGroupResponseMember) string {
		return p.showMember(m.MemberID, m.InstanceID) + "[" + p.showSubscription(m.ProtocolMetadata) + "]"
	})
	slices.Sort(members)
	return words(field("members", strings.Join(members, ","), ""), field("skip-assignment", r.SkipAssignment, false))
}

func (p *player) sync(a *args) error {
	m := p.member(a)
	who := p.identity(m, a, "gen")
	return p.park(m, a, &kmsg.SyncGroupRequest{
		Group: who.group, Generation: who.epoch, MemberID: who.id, InstanceID: who.instance,
		ProtocolType: a.nullable("type", new(m.protocolType)), Protocol: a.nullable("protocol", new(m.protocol)),
		GroupAssignment: mapped(a.rest(), func(word string) kmsg.SyncGroupRequestGroupAssignment {
			name, assignment, _ := strings.Cut(word, ">")
			return kmsg.SyncGroupRequestGroupAssignment{MemberID: p.memberID(name), MemberAssignment: p.encodeAssignment(assignment, a)}
		}),
	})
}

func (p *player) showSync(m *member, r *kmsg.SyncGroupResponse) string {
	set, text := p.decodeAssignment(r.MemberAssignment)
	if r.ErrorCode == 0 {
		m.assigned = set
	}
	return words(showCode(r.ErrorCode), nullableField("type", r.ProtocolType), p.showProtocol(r.Protocol), field("assigned", text, `""`))
}

func (p *player) heartbeat(a *args) error {
	m := p.member(a)
	who := p.identity(m, a, "gen")
	req := &kmsg.HeartbeatRequest{Group: who.group, Generation: who.epoch, MemberID: who.id, InstanceID: who.instance}
	return tell(p, m.name, m.group, a, req, func(r *kmsg.HeartbeatResponse) { p.say(showCode(r.ErrorCode)) })
}

// leave names the sender, or else each ID, ID/INSTANCE or /INSTANCE that follows.
func (p *player) leave(a *args) error {
	m := p.member(a)
	who := p.identity(m, a, "")
	req := &kmsg.LeaveGroupRequest{Group: who.group, MemberID: who.id}
	nobody := a.flag("nobody")
	for _, word := range a.rest() {
		name, instance, static := strings.Cut(word, "/")
		entry := kmsg.LeaveGroupRequestMember{MemberID: p.memberID(name)}
		if static {
			entry.InstanceID = &instance
		}
		req.Members = append(req.Members, entry)
	}
	if req.Members == nil && !nobody {
		req.Members = []kmsg.LeaveGroupRequestMember{{MemberID: who.id, InstanceID: who.instance}}
	}
	err := tell(p, m.name, m.group, a, req, func(r *kmsg.LeaveGroupResponse) {
		p.say(showCode(r.ErrorCode), words(mapped(r.Members, func(m kmsg.LeaveGroupResponseMember) string {
			return p.showMember(m.MemberID, m.InstanceID) + "=" + showCode(m.ErrorCode)
		})...))
	})
	// A group left with only pending ids empties by a timer of no length.
	return errors.Join(err, p.settle())
}
