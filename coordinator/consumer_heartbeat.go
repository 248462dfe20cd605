package coordinator

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	heartbeatRequest  = kmsg.ConsumerGroupHeartbeatRequest
	heartbeatResponse = kmsg.ConsumerGroupHeartbeatResponse
)

func (c *Coordinator) consumerHeartbeat(from *Request, r *heartbeatRequest) *heartbeatResponse {
	g, m, refused := c.checkHeartbeat(from.Node, r)
	switch {
	case refused != nil:
		return &heartbeatResponse{Version: r.Version, ErrorCode: refused.code, ErrorMessage: refused.message}
	case r.MemberEpoch == staticLeaveEpoch:
		g.stepOut(m)
	case r.MemberEpoch == leaveEpoch:
		g.expel(MemberLeft, m)
	default:
		c.install(g, r.Group)
		return g.heartbeat(m, from, r)
	}
	return &heartbeatResponse{Version: r.Version, MemberID: new(r.MemberID), MemberEpoch: r.MemberEpoch}
}

// checkHeartbeat makes every check before anything is stored. The group it
// returns may be one that is not installed yet; the member is nil if it is new.
func (c *Coordinator) checkHeartbeat(node int32, r *heartbeatRequest) (*consumerGroup, *consumerMember, *refusal) {
	if refused := c.checkHeartbeatFields(r); refused != nil {
		return nil, nil, refused
	}
	g, refused := c.consumerGroupFor(node, r)
	if refused != nil {
		return nil, nil, refused
	}
	if r.MemberEpoch >= 0 && g.isFullFor(r.MemberID, r.InstanceID) {
		return nil, nil, refuse(groupMaxSizeReached, "The group is full: group.consumer.max.size is %d.", c.settings.consumerMaxSize)
	}
	m, refused := g.sender(r)
	if pattern := text(r.SubscribedTopicRegex); refused == nil && r.MemberEpoch >= 0 && pattern != "" && g.regexes.Get(pattern) == nil {
		if _, err := compileRegex(pattern); err != nil {
			refused = refuse(invalidRegularExpression, "SubscribedTopicRegex is not RE2: %v.", err)
		}
	}
	return g, m, refused
}

func blank(s string) bool { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) == "" }

func (c *Coordinator) checkHeartbeatFields(r *heartbeatRequest) *refusal {
	var problem string
	switch joining := r.MemberEpoch == 0; {
	case !c.settings.consumerProtocol:
		return &refusal{code: unsupportedVersion}
	case blank(r.MemberID) && (r.Version >= 1 || r.MemberEpoch > 0 || r.MemberEpoch == leaveEpoch):
		problem = "MemberId is blank."
	case blank(r.Group):
		problem = "GroupId is blank."
	case r.InstanceID != nil && blank(*r.InstanceID):
		problem = "InstanceId is blank."
	case r.RackID != nil && blank(*r.RackID):
		problem = "RackId is blank."
	case joining && r.RebalanceTimeoutMillis == -1:
		problem = "A joining member must send RebalanceTimeoutMs."
	case joining && (r.Topics == nil || len(r.Topics) > 0):
		problem = "A joining member must send TopicPartitions as an empty list."
	case joining && r.SubscribedTopicNames == nil && r.SubscribedTopicRegex == nil:
		problem = "A joining member must send SubscribedTopicNames or SubscribedTopicRegex."
	case r.MemberEpoch == staticLeaveEpoch && r.InstanceID == nil:
		problem = "MemberEpoch -2 needs an InstanceId."
	case r.MemberEpoch < staticLeaveEpoch:
		problem = "MemberEpoch is below -2."
	case r.ServerAssignor != nil && !slices.Contains(c.settings.assignors, *r.ServerAssignor):
		return refuse(unsupportedAssignor, "No assignor %q here (have %s).", *r.ServerAssignor, strings.Join(c.settings.assignors, ", "))
	default:
		return nil
	}
	return refuse(invalidRequest, "%s", problem)
}

func (c *Coordinator) consumerGroupFor(node int32, r *heartbeatRequest) (*consumerGroup, *refusal) {
	switch g, err := c.route(node, r.Group); {
	case err != none:
		return nil, &refusal{code: err}
	case g != nil && g.consumer != nil:
		return g.consumer, nil
	case r.MemberEpoch != 0:
		return nil, noSuchGroup(Consumer, r.Group)
	case g == nil || g.classic.state == Empty:
		return c.newConsumerGroup(g, 1), nil
	default:
		return g.classic.upgraded()
	}
}

func noSuchGroup(kind GroupType, id string) *refusal {
	return refuse(groupIDNotFound, "There is no %s group %q.", kind, id)
}

func (g *consumerGroup) isFullFor(id string, instance *string) bool {
	return g.members.Len() >= g.c.settings.consumerMaxSize && g.members.Get(id) == nil && g.holder(instance) == nil
}

// sender finds the member that a heartbeat comes from, or that it takes over from.
func (g *consumerGroup) sender(r *heartbeatRequest) (*consumerMember, *refusal) {
	if r.MemberEpoch == 0 {
		switch holder := g.holder(r.InstanceID); {
		case holder == nil:
			return g.members.Get(r.MemberID), nil
		case holder.epoch == staticLeaveEpoch || holder.speaksClassic() || holder.fenced && holder.id == r.MemberID:
			return holder, nil
		default:
			return nil, refuse(unreleasedInstanceID, "Member %q still holds instance id %q.", holder.id, *r.InstanceID)
		}
	}
	switch m, err := g.identify(r.MemberID, r.InstanceID); {
	case err == fencedInstanceID:
		return nil, refuse(err, "Another member holds instance id %q.", *r.InstanceID)
	case err != none:
		return nil, refuse(err, "Group %q has no member %q.", g.id, r.MemberID)
	case r.MemberEpoch > 0 && !g.acceptsEpoch(m, r):
		return nil, refuse(fencedMemberEpoch, "Epoch %d is fenced: give up all partitions and rejoin with epoch 0.", r.MemberEpoch)
	default:
		return m, nil
	}
}

// acceptsEpoch lets the previous epoch pass when it can only mean a lost reply.
func (g *consumerGroup) acceptsEpoch(m *consumerMember, r *heartbeatRequest) bool {
	if m.fenced || r.MemberEpoch >= m.epoch {
		return !m.fenced && r.MemberEpoch == m.epoch
	}
	_, outside := g.c.topics.overlap(r.Topics, m.assigned)
	return r.MemberEpoch == m.previousEpoch && r.Topics != nil && outside == 0
}

// seatJoiner seats whoever joins: as a new member, in its own old place, or in
// that of its instance's last life.
func (g *consumerGroup) seatJoiner(m *consumerMember, who identity, takesOver bool) *consumerMember {
	if m == nil {
		m = g.add(who)
		g.emit(Event{Kind: MemberAdded}, m.who())
		g.write(MemberRecord, m.id, false)
		return m
	}
	g.setFenced(m, false)
	if who.instance == nil {
		return m
	}
	if other := g.members.Get(who.id); other != nil && other != m {
		g.remove(other, Fenced)
		g.raiseEpoch(Fenced, other.who())
	}
	oldID := m.id
	g.strike(m)
	m.identity = who
	g.enrol(m)
	g.targets.Place(&m.seat, m.order(), &m.subscription.Subscription)
	if takesOver {
		g.c.stop(&m.rebalance, &m.sync)
		m.epoch, m.previousEpoch = 0, 0
		g.track(m)
		g.write(MemberRecord, oldID, true)
		g.emit(Event{Kind: MemberReplaced, Replaced: oldID}, m.who())
	}
	g.write(MemberRecord, m.id, false)
	return m
}

func (g *consumerGroup) heartbeat(m *consumerMember, from *Request, r *heartbeatRequest) *heartbeatResponse {
	cause, mayResolve := SubscriptionChanged, g.mayResolve()
	if m == nil {
		cause = MemberJoined
	}
	if r.MemberEpoch == 0 {
		who := identity{r.MemberID, detach(r.InstanceID), from.ClientID, from.ClientHost}
		if who.id == "" {
			who.id = g.c.newConsumerID()
		}
		m = g.seatJoiner(m, who, g.holder(r.InstanceID) != nil)
	}
	swayed := g.updateMember(m, from, r)
	names, pattern := m.subscription.names, m.subscription.pattern()
	resubscribed, raise := false, false
	if r.SubscribedTopicNames != nil || r.SubscribedTopicRegex != nil {
		if r.SubscribedTopicNames != nil {
			names = r.SubscribedTopicNames
		}
		if r.SubscribedTopicRegex != nil {
			pattern = *r.SubscribedTopicRegex
		}
		resubscribed, raise = g.resubscribe(m, names, pattern)
	}
	if swayed && !raise {
		cause, raise = AssignorChanged, true
	}
	g.updateEpoch(m, cause, raise)
	g.assignIfDue()
	changed := g.reconcile(m, r.Topics, resubscribed)
	g.keepAlive(m)

	full := r.RebalanceTimeoutMillis != -1 && r.Topics != nil && (r.SubscribedTopicNames != nil || r.SubscribedTopicRegex != nil)
	response := g.heartbeatReply(m, r.Version, changed || full)
	if mayResolve {
		g.resolveIfDue()
	}
	g.conclude()
	return response
}

// updateMember stores a heartbeat's plain fields, and reports whether its vote
// changed the group's assignor.
func (g *consumerGroup) updateMember(m *consumerMember, from *Request, r *heartbeatRequest) (swayed bool) {
	m.clientID, m.clientHost = from.ClientID, from.ClientHost
	if m.speaksClassic() {
		g.setProtocols(m, nil)
		g.c.stop(&m.sync)
	}
	if r.RackID != nil && *r.RackID != text(m.rack) {
		m.rack = detach(r.RackID)
	}
	if r.RebalanceTimeoutMillis != -1 {
		m.rebalanceTimeout = fromMillis(r.RebalanceTimeoutMillis)
	}
	if r.ServerAssignor == nil || *r.ServerAssignor == m.assignor {
		return false
	}
	before := g.chosenAssignor()
	g.setVote(m, *r.ServerAssignor)
	return g.chosenAssignor() != before
}

// updateEpoch raises the group epoch, at most once, for the member or for a topic.
func (g *consumerGroup) updateEpoch(m *consumerMember, cause Cause, raise bool) {
	if topicChanged := g.refreshTopics(); raise {
		g.write(MemberRecord, m.id, false)
		g.raiseEpoch(cause, m.who())
	} else if topicChanged {
		g.raiseEpoch(TopicChanged, nil)
	}
}

func (g *consumerGroup) heartbeatReply(m *consumerMember, version int16, withAssignment bool) *heartbeatResponse {
	reply := &struct { // one allocation for both
		heartbeatResponse
		id string
	}{id: m.id}
	reply.Version, reply.MemberID, reply.MemberEpoch = version, &reply.id, m.epoch
	reply.HeartbeatIntervalMillis = int32(g.c.timingsOf(g.id).heartbeat.Milliseconds())
	if withAssignment {
		a := &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		byTopic(m.assigned, func(t *topic, indexes []int32) {
			a.Topics = append(a.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: t.ID, Partitions: indexes})
		})
		reply.Assignment = a
	}
	return &reply.heartbeatResponse
}

// stepOut keeps a static member's seat until its session runs out.
func (g *consumerGroup) stepOut(m *consumerMember) {
	g.release(m.revoking)
	m.epoch, m.revoking = staticLeaveEpoch, nil
	for i := range m.assigned {
		m.assigned[i].epoch = 0
	}
	g.c.stop(&m.rebalance)
	g.track(m)
	g.write(MemberRecord, m.id, false)
	g.conclude()
}
