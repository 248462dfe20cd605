package replay

import (
	"slices"
	"strings"

	"example.com/fakebroker/history"
)

// Group is one group's whole life.
type Group struct {
	Name string
	// Opaque is set if its members speak another protocol than "consumer".
	Opaque bool
	// CustomAssignor names an assignor of unknown habits, if one was used.
	CustomAssignor string
	Members        []*Member
	Consumers      []*Consumer
	// Slots are in order of topic, incarnation and index.
	Slots      []*Slot
	Rounds     []*Round
	Rebalances []*Rebalance
	// Rebalancing is when a round was under way.
	Rebalancing Spans
	// Wanted is when a running client subscribed to anything.
	Wanted Spans
	// Pauses are the times in which every partition was paused.
	Pauses    Spans
	Overlaps  []Overlap
	Rivalries []Rivalry
	Losses    []Loss
	// Assignments counts those that were looked over for overlap.
	Assignments int
	Bounds      Bounds
	Calm        Calm
	// RoundWindows are those of Calm, unbroken by a queue of commits, which sets off no round.
	RoundWindows []Window

	model     *Model
	parties   []*party
	slots     map[*Log]*Slot
	byID      map[string]*Member // the latest of each id, removed or not
	instances map[string]*Member
	live      []*Member
	inState   [states]int

	// serverSide is set while it is a KIP-848 group.
	serverSide bool
	assigns    Spans // when it was one
	// downgraded is set from a conversion to classic until the next barrier.
	// Kafka then stores each member's target, and forgets what it holds.
	downgraded bool
	generation int32 // -1 while unknown
	atEpoch    int   // how many members have reached it
	leader     *Member
	// assigned is the last classic round whose assignment was stored.
	assigned *Round
	passed   *Event  // what showed the last barrier or reload
	departed *Member // whose leaving the next epoch will show
	debts    []Debt

	seen           timings
	clientPatterns bool
	disturbances   []disturbance
	wantedTopics   map[*Topic]Spans
}

// Style is the rebalance protocol that a member speaks.
type Style string

// The styles. Classic is eager or cooperative, and the history does not say which.
const (
	Eager       Style = "eager"
	Cooperative Style = "cooperative"
	Classic     Style = "classic"
	ServerSide  Style = "consumer"
)

// styleOf goes by what a client promised, or else by its assignor's name.
func styleOf(assignor string, promises *history.Promises) Style {
	switch {
	case promises.Rebalances != "":
		return Style(promises.Rebalances)
	case !isWellKnown(assignor):
		return Classic
	case assignor == "cooperative-sticky":
		return Cooperative
	}
	return Eager
}

// isWellKnown knows Kafka's assignors, also as clients outside Java spell them.
func isWellKnown(assignor string) bool {
	return slices.Contains([]string{"range", "roundrobin", "roundrobinassigner", "sticky", "cooperative-sticky", "rack-affinity"}, strings.ToLower(assignor))
}

// State is what a member is doing.
type State uint8

// The states.
const (
	Joining State = iota
	Syncing
	Stable
	Revoking
	Away
	states
)

func (s State) String() string {
	return [...]string{"joining", "syncing", "stable", "revoking", "away"}[s]
}

// Stage is a state from a time on.
type Stage struct {
	At    Time
	State State
}

// Member is one stay of a member id in a group.
type Member struct {
	Span
	ID, Instance string
	Group        *Group
	Client       *Client
	// Consumer is nil if the history does not show whose id it is.
	Consumer *Consumer
	Style    Style
	Stages   []Stage
	// Cause is why it stopped being a member, and Ended the event that shows it.
	Cause history.Cause
	Ended *Event
	// Abandoned is when its client stopped or took another id, or Never.
	Abandoned Time
	// Heard is its last request that the coordinator accepted.
	Heard            *Event
	RebalanceTimeout Time
	// SurelyLasts is a silence that cannot end its session.
	SurelyLasts Time

	place        int // in the group's live members
	grants       []*Grant
	subscription *Subscription
	epoch        int32
	inFlight     int
	join         *Event             // applied and not answered
	joined       *Round             // the last whose barrier it passed
	stored       history.Partitions // what the last classic leader gave it
	synced       int32              // the generation of the last assignment that it was sent
	seat         *seat

	// Behind a proxy: when the coordinator last answered it, its latest JoinGroup,
	// and the timer that explains its eviction.
	reached  Time
	lastJoin *Event
	overrun  history.Cause
}

func (m *Model) group(name string) *Group {
	g := m.groups[name]
	if g == nil {
		g = &Group{Name: name, model: m, generation: -1, slots: map[*Log]*Slot{}, byID: map[string]*Member{}, instances: map[string]*Member{}}
		m.groups[name], m.Groups = g, append(m.Groups, g)
	}
	return g
}

// member returns the live member with an id, or nil.
func (g *Group) member(id string) *Member {
	if member := g.byID[id]; member != nil && member.To == Never {
		return member
	}
	return nil
}

// admit returns the member with an id, which it adds if need be. One that takes
// over an instance id takes over its grants.
func (g *Group) admit(id, instance string, client *Client, e *Event, at Time) *Member {
	if member := g.member(id); member != nil {
		return member
	}
	member := &Member{Span: Span{at, Never}, ID: id, Instance: instance, Group: g, Client: client, Style: Classic, Abandoned: Never, epoch: -1, synced: -1}
	if p := client.byGroup[g]; p != nil {
		member.Consumer = p.consumerOf(id)
	}
	member.place, member.seat = len(g.live), &seat{member: member}
	g.byID[id], g.live, g.Members = member, append(g.live, member), append(g.Members, member)
	member.enter(Joining, at)
	if instance == "" {
		return member
	}
	if old := g.instances[instance]; old != nil && old.To == Never {
		member.succeed(old, e, at)
	}
	g.instances[instance] = member
	return member
}

func (m *Member) succeed(old *Member, e *Event, at Time) {
	g := m.Group
	m.seat, m.stored, m.subscription, m.Style, old.seat.member = old.seat, old.stored, old.subscription, old.Style, m
	m.reach(old.epoch)
	m.enter(Stable, at)
	if g.leader == old {
		g.leader = m
	}
	inherited := slices.DeleteFunc(slices.Clone(old.grants), func(grant *Grant) bool { return grant.To != Never || grant.Withdrawn != nil })
	g.remove(old, CauseReplaced, e, at)
	for _, grant := range inherited {
		m.grant(grant.Slot, 0, nil, e, at)
		Last(m.grants).doubtful = grant.doubtful
	}
}

// Why members go, where no coordinator event says.
const (
	CauseReplaced history.Cause = "replaced"
	CauseEvicted  history.Cause = "evicted"
	CauseFailover history.Cause = "lost-in-failover"
)

func (g *Group) remove(member *Member, cause history.Cause, e *Event, at Time) {
	if cause == CauseEvicted {
		member.overrun = member.overrunTimer(e, at)
	}
	member.endGrants(e, at, func(*Grant) bool { return true })
	member.reach(-1)
	g.inState[member.state()]--
	member.To, member.Cause, member.Ended = at, cause, e
	last := Last(g.live)
	g.live[member.place], last.place = last, member.place
	g.live = g.live[:len(g.live)-1]
	if c := member.Consumer; c != nil && c.member == member.ID {
		endOpen(c.Standing, at)
		if c.Crowded {
			c.subscribed = resubscribe(c.subscribed, nil, at)
		}
	}
	g.acted(member, e, at)
	if len(g.live) == 0 {
		g.emptied(at)
	}
}

func (m *Member) state() State { return Last(m.Stages).State }

func (m *Member) enter(state State, at Time) {
	if len(m.Stages) > 0 {
		if m.state() == state {
			return
		}
		m.Group.inState[m.state()]--
	}
	m.Group.inState[state]++
	m.Stages = append(m.Stages, Stage{at, state})
}

// rest enters the state that follows an assignment.
func (m *Member) rest(at Time) {
	if slices.ContainsFunc(m.grants, func(g *Grant) bool { return g.Withdrawn != nil && g.To == Never }) {
		m.enter(Revoking, at)
	} else {
		m.enter(Stable, at)
	}
}

// reach sets a member's epoch.
func (m *Member) reach(epoch int32) {
	g := m.Group
	if m.epoch >= 0 && m.epoch == g.generation {
		g.atEpoch--
	}
	if m.epoch = epoch; epoch >= 0 && epoch == g.generation {
		g.atEpoch++
	}
}

func (m *Member) hear(e *Event) {
	if m.Heard == nil || LastReceived(e) > LastReceived(m.Heard) {
		m.Heard = e
	}
}

// assign grants what an assignment adds, and withdraws what it leaves out. The
// leader is set if the assignment is a classic leader's.
func (m *Member) assign(assigned history.Partitions, epoch int32, leader *Member, e *Event, at Time) (gained bool) {
	m.Group.Assignments++
	for _, slot := range m.Group.resolve(assigned) {
		if grant := slot.grantOf(m); grant != nil {
			grant.doubtful = grant.doubtful && m.askedBeforeRejoining(e)
		} else if !m.overtakenFor(slot, epoch, e) {
			m.grant(slot, epoch, leader, e, at)
			gained = true
		}
	}
	for _, grant := range m.grants {
		if kept := grant.Slot.marked(); grant.To == Never && kept == (grant.Withdrawn != nil) {
			if grant.Withdrawn = e; kept {
				grant.Withdrawn = nil
			}
			grant.Slot.retenure(at)
		}
	}
	return gained
}

func (m *Member) grant(s *Slot, epoch int32, leader *Member, e *Event, at Time) {
	g := m.Group
	grant := &Grant{Hold: Hold{Span: Span{at, Never}, Slot: s, Began: e}, Member: m, Epoch: epoch}
	unseen := g.model.Upstream && g.serverSide
	grant.doubtful = m.askedBeforeRejoining(e)
	if old := Last(s.grants); old != nil {
		forgotten := g.downgraded || old.doubtful
		if !forgotten {
			g.Overlaps = append(g.Overlaps, Overlap{old, grant, leader, unseen})
		}
		// Two are enough to show the flaw, and keep the lists short.
		if unseen || forgotten || len(s.grants) > 1 {
			old.end(e, at)
		}
	}
	s.Grants, s.grants, m.grants = append(s.Grants, grant), append(s.grants, grant), append(m.grants, grant)
	g.noteMove(s, m.seat)
	s.retenure(at)
}

func (m *Member) endGrants(e *Event, at Time, ends func(*Grant) bool) {
	m.grants = slices.DeleteFunc(m.grants, func(grant *Grant) bool {
		if grant.To == Never && ends(grant) {
			grant.end(e, at)
		}
		return grant.To != Never
	})
}

// Owns reports whether the member has a grant that has not ended.
func (m *Member) Owns() bool {
	return slices.ContainsFunc(m.grants, func(g *Grant) bool { return g.To == Never })
}
