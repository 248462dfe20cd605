package coordinator

import (
	"bytes"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator/internal/roster"
	"example.com/fakebroker/internal/consumerproto"
)

// classicGroup is a group whose leader computes the assignment.
type classicGroup struct {
	*group
	membership[*classicMember]
	stored classicRecord

	state        State
	since        instant // when the state last changed
	generation   int32
	protocolType string
	protocol     *string // nil while no generation has members
	leader       *classicMember
	support      support
	// subscriptions are the members' as of the last generation; nil if unknown.
	subscriptions [][]byte

	pending  roster.Roster[string, *timer] // ids handed out with MEMBER_ID_REQUIRED
	joined   int                           // members parked in JoinGroup
	unsynced int                           // members that owe a SyncGroup

	initial   bool // this join phase began in Empty
	newcomer  bool // a member was added during the initial delay
	joinPhase timer
	syncPhase timer
}

// classicProfile is the part of a member that a record holds.
type classicProfile struct {
	identity
	sessionTimeout, rebalanceTimeout time.Duration
	protocols                        protocols
	assignment                       []byte
}

type classicMember struct {
	classicProfile
	join, sync *parked
	isNew      bool // its first join phase has not ended
	owesSync   bool
	storedAt   int // in the record's members
	session    timer
}

// parked is a request that waits for its answer.
type parked struct {
	token   Token
	version int16
}

// classicRecord is a classic group as last written. Its zero value is a new group.
type classicRecord struct {
	since        instant
	generation   int32
	protocolType string
	protocol     *string
	leader       string
	members      []classicProfile
}

func (g *group) becomeEmptyClassic() {
	g.consumer, g.classic = nil, g.restoreClassic(classicRecord{})
	g.classic.store()
	g.report(Empty)
}

func (g *classicGroup) store() {
	g.stored = classicRecord{since: g.since, generation: g.generation, protocolType: g.protocolType, protocol: g.protocol}
	g.stored.members = make([]classicProfile, g.members.Len())
	for i, m := range g.members.All() {
		m.storedAt = i
		g.copyToRecord(m)
	}
	g.write(ClassicGroupRecord, "", false)
}

// storeMember is store for a Stable group in which one member changed.
func (g *classicGroup) storeMember(m *classicMember) {
	g.copyToRecord(m)
	g.write(ClassicGroupRecord, "", false)
}

// copyToRecord keeps only the chosen protocol, as Kafka does.
func (g *classicGroup) copyToRecord(m *classicMember) {
	profile, at := m.classicProfile, m.protocols.index(*g.protocol)
	profile.protocols = m.protocols[at : at+1]
	g.stored.members[m.storedAt], g.stored.leader = profile, g.leader.id
}

// restoreClassic builds a group, Stable or Empty, with no timer running.
func (g *group) restoreClassic(r classicRecord) *classicGroup {
	restored := &classicGroup{
		group: g, stored: r, state: Empty, support: support{},
		since: r.since, generation: r.generation, protocolType: r.protocolType,
	}
	restored.syncPhase.fire = restored.expireUnsynced
	for i, profile := range r.members {
		restored.add(profile).storedAt = i
		restored.state = Stable
	}
	restored.leader = restored.members.Get(r.leader)
	restored.choose(r.protocol)
	return restored
}

func (g *classicGroup) suspend(answer code) {
	g.c.stop(&g.joinPhase, &g.syncPhase)
	g.c.stop(g.pending.All()...)
	for _, m := range g.members.All() {
		g.c.stop(&m.session)
		g.failParked(m, answer)
	}
}

func (g *classicGroup) failParked(m *classicMember, answer code) {
	g.failJoin(m, m.id, answer)
	g.failSync(m, answer)
}

func (g *classicGroup) resume() {
	for _, m := range g.members.All() {
		g.keepAlive(m)
	}
}

func (g *classicGroup) enter(state State) {
	g.state, g.since = state, g.c.now
	g.report(state)
}

func (g *classicGroup) add(profile classicProfile) *classicMember {
	m := &classicMember{classicProfile: profile}
	m.session.fire = func() {
		if m.isNew || m.join == nil && m.sync == nil {
			g.expel(m, SessionTimeout)
		}
	}
	g.enrol(m)
	g.support.count(m.protocols, 1)
	return m
}

// remove takes a member out. The caller sees to the rebalance.
func (g *classicGroup) remove(m *classicMember, cause Cause) {
	g.failJoin(m, "", unknownMemberID)
	if cause == MemberLeft {
		g.abandon(&m.sync)
	}
	g.failSync(m, unknownMemberID)
	g.c.stop(&m.session)
	g.strike(m)
	g.support.count(m.protocols, -1)
	if g.leader == m {
		g.leader = nil
	}
	g.emit(Event{Kind: MemberRemoved, Cause: cause}, m.who())
}

// expel removes a member that did not ask to go.
func (g *classicGroup) expel(m *classicMember, cause Cause) {
	g.remove(m, cause)
	if g.state != PreparingRebalance {
		g.rebalance(cause, m.who())
	} else if g.allJoined() {
		g.endJoinPhase()
	}
}

func (g *classicGroup) keepAlive(m *classicMember) { g.c.start(&m.session, m.sessionTimeout) }

// abandon gives up a parked request, if there is one, without an answer.
func (g *classicGroup) abandon(request **parked) {
	if *request != nil {
		g.c.reply((*request).token, nil)
		*request = nil
	}
}

// current finds the sender of a request that must be of this generation.
func (g *classicGroup) current(id string, instance *string, generation int32) (*classicMember, code) {
	m, err := g.identify(id, instance)
	if err == none && generation != g.generation {
		return nil, illegalGeneration
	}
	return m, err
}

// choose sets the protocol of a generation.
func (g *classicGroup) choose(protocol *string) {
	if g.protocol, g.subscriptions = protocol, nil; g.protocolType != consumerproto.ProtocolType {
		return
	}
	g.subscriptions = make([][]byte, g.members.Len())
	for i, m := range g.members.All() {
		g.subscriptions[i] = m.protocols.metadata(text(protocol))
	}
}

// subscribed returns the topics of the last generation, unless they cannot be known.
func (g *classicGroup) subscribed() (topics map[string]bool, known bool) {
	if g.subscriptions == nil {
		return nil, g.state == Empty
	}
	topics = map[string]bool{}
	for _, metadata := range g.subscriptions {
		s, err := consumerproto.Subscription(metadata)
		if err != nil {
			return nil, false
		}
		for _, name := range s.Topics {
			topics[name] = true
		}
	}
	return topics, true
}

// protocols are what a classic member offers, best first. They never change in place.
type protocols []kmsg.JoinGroupRequestProtocol

func copyProtocols(offered protocols) protocols {
	kept := make(protocols, len(offered))
	for i, p := range offered {
		kept[i] = kmsg.JoinGroupRequestProtocol{Name: p.Name, Metadata: bytes.Clone(p.Metadata)}
	}
	return kept
}

func (ps protocols) index(name string) int {
	return slices.IndexFunc(ps, func(p kmsg.JoinGroupRequestProtocol) bool { return p.Name == name })
}

func (ps protocols) metadata(name string) []byte {
	if i := ps.index(name); i >= 0 {
		return ps[i].Metadata
	}
	return nil
}

func (ps protocols) equal(other protocols) bool {
	return slices.EqualFunc(ps, other, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
}

// topics reads the subscription in the first protocol; nil if it is none.
func (ps protocols) topics() []string {
	s, _ := consumerproto.Subscription(ps[0].Metadata)
	return sortedSet(s.Topics)
}

// support counts the members that offer each protocol name.
type support map[string]int

func (s support) count(offered protocols, by int) {
	counted := make(map[string]bool, len(offered))
	for _, p := range offered {
		if !counted[p.Name] {
			counted[p.Name] = true
			if s[p.Name] += by; s[p.Name] == 0 {
				delete(s, p.Name)
			}
		}
	}
}

// firstShared returns the place of the first protocol that all of so many
// members offer, or -1.
func (s support) firstShared(offered protocols, members int) int {
	return slices.IndexFunc(offered, func(p kmsg.JoinGroupRequestProtocol) bool { return s[p.Name] == members })
}
