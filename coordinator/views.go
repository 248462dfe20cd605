package coordinator

import (
	"slices"

	"example.com/fakebroker/internal/consumerproto"
)

// Summary is the state of a group at a glance.
type Summary struct {
	Type       GroupType
	State      State // Dead if there is no such group
	Generation int32 // or group epoch
	Members    int
	// Settled means Stable with nothing in store: every member has been sent
	// its assignment, and no topic change, regex, fence or load is waiting.
	// A classic group is also settled between the two rounds of a cooperative
	// rebalance, and before its clients notice a topic change.
	Settled bool
}

// Member is a snapshot of one member.
type Member struct {
	ID, InstanceID       string
	ClientID, ClientHost string
	Type                 GroupType // the protocol that the member speaks
	Epoch                int32     // or the generation
	Topics               []string  // nil if a classic subscription cannot be read
	Assigned             []TopicPartition
	Revoking             []TopicPartition // KIP-848 only
	Target               []TopicPartition // KIP-848 only
	// Awaited says what the group needs from this member: "JoinGroup",
	// "SyncGroup", "revocation", "heartbeat", or "" for nothing.
	Awaited string
}

// Groups lists the groups of all nodes, sorted.
func (c *Coordinator) Groups() []string {
	ids := make([]string, c.groups.Len())
	for i, g := range c.groups.All() {
		ids[i] = g.id
	}
	slices.Sort(ids)
	return ids
}

// Summary describes a group in constant time, except just after a topic change
// or while classic and KIP-848 members share the group.
func (c *Coordinator) Summary(group string) Summary {
	g := c.groups.Get(group)
	if g == nil {
		return Summary{State: Dead}
	}
	s := Summary{Type: g.kind(), State: g.currentState(), Generation: g.currentGeneration()}
	s.Settled = s.State == Stable && !g.load.running()
	if g.classic != nil {
		s.Members, s.Settled = g.classic.members.Len(), s.Settled && g.classic.unsynced == 0
	} else {
		s.Members, s.Settled = g.consumer.members.Len(), s.Settled && g.consumer.idle()
	}
	return s
}

func (g *consumerGroup) idle() bool {
	owesSync := func(m *consumerMember) bool { return m.sync.running() }
	return g.fenced == 0 && !g.regexesPending() && !g.topicsPending() &&
		(g.classicMembers == 0 || !slices.ContainsFunc(g.members.All(), owesSync))
}

// Members lists a group's members.
func (c *Coordinator) Members(group string) (members []Member) {
	switch g := c.groups.Get(group); {
	case g == nil:
	case g.classic != nil:
		for _, m := range g.classic.members.All() {
			members = append(members, g.classic.view(m))
		}
	default:
		for _, m := range g.consumer.members.All() {
			members = append(members, g.consumer.view(m))
		}
	}
	return members
}

func (i *identity) view(kind GroupType, epoch int32) Member {
	return Member{ID: i.id, InstanceID: text(i.instance), ClientID: i.clientID, ClientHost: i.clientHost, Type: kind, Epoch: epoch}
}

func (g *classicGroup) view(m *classicMember) Member {
	v := m.view(Classic, g.generation)
	if g.protocolType == consumerproto.ProtocolType {
		v.Topics = m.protocols.topics()
		a, _ := consumerproto.Assignment(m.assignment)
		for _, t := range a.Topics {
			for _, index := range t.Partitions {
				v.Assigned = append(v.Assigned, TopicPartition{t.Topic, index})
			}
		}
	}
	if g.state == PreparingRebalance && m.join == nil {
		v.Awaited = "JoinGroup"
	} else if m.owesSync {
		v.Awaited = "SyncGroup"
	}
	return v
}

func (g *consumerGroup) view(m *consumerMember) Member {
	v := m.view(Consumer, m.epoch)
	v.Topics = sortedSet(slices.Concat(m.subscription.names, m.subscription.matched()))
	v.Assigned, v.Revoking, v.Target = export(m.assigned), export(m.revoking), export(g.targets.Target(&m.seat))
	behind := m.fenced || m.epoch != g.epoch || m.progress == unreleased && !g.blocked(m)
	if m.speaksClassic() {
		v.Type = Classic
	}
	switch {
	case m.progress == unrevoked:
		v.Awaited = "revocation"
	case m.sync.running():
		v.Awaited = "SyncGroup"
	case behind && m.speaksClassic():
		v.Awaited = "JoinGroup"
	case behind:
		v.Awaited = "heartbeat"
	}
	return v
}

// Committed returns one committed offset, in constant time.
func (c *Coordinator) Committed(group string, at TopicPartition) (Offset, bool) {
	g := c.groups.Get(group)
	if g == nil {
		return Offset{}, false
	}
	o, ok := g.offsets[partition{Topic: c.topics.byName.Get(at.Topic), Index: int(at.Partition)}]
	return o.Offset, ok
}

// Offsets returns a copy of a group's committed offsets.
func (c *Coordinator) Offsets(group string) map[TopicPartition]Offset {
	offsets := map[TopicPartition]Offset{}
	if g := c.groups.Get(group); g != nil {
		for p, o := range g.offsets {
			offsets[TopicPartition{p.Topic.Name, int32(p.Index)}] = o.Offset
		}
	}
	return offsets
}
