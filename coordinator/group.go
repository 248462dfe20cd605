package coordinator

import "example.com/fakebroker/coordinator/internal/roster"

// group is what a group id keeps when it changes protocol. Exactly one of
// classic and consumer is set.
type group struct {
	c        *Coordinator
	id       string
	shard    *shard
	classic  *classicGroup
	consumer *consumerGroup
	reported State
	load     timer // runs while a new coordinator loads the group

	offsets map[partition]storedOffset
	staged  map[int64]map[partition]storedOffset // by producer id
}

// addGroup makes a group, which the caller must give a protocol.
func (c *Coordinator) addGroup(id string) *group {
	g := &group{c: c, id: id, shard: c.shardOf(id), reported: Dead, offsets: map[partition]storedOffset{}}
	g.load.fire = g.resume
	c.groups.Add(id, g)
	if !c.sweep.running() {
		period := c.settings.retentionCheck
		c.start(&c.sweep, period-c.now%period)
	}
	return g
}

// addClassicGroup makes an empty group with no protocol type.
func (c *Coordinator) addClassicGroup(id string) *group {
	g := c.addGroup(id)
	g.becomeEmptyClassic()
	return g
}

// delete removes an empty group with its offsets.
func (g *group) delete(cause Cause) {
	g.removeOffsets(g.offsetsWhere(func(partition) bool { return true }), cause)
	g.suspend(none)
	g.write(g.recordKind(), "", true)
	g.report(Dead)
	g.c.groups.Remove(g.id)
}

// suspend stops the group's timers and answers its parked requests with an error.
func (g *group) suspend(parked code) {
	g.c.stop(&g.load)
	if g.classic != nil {
		g.classic.suspend(parked)
	} else {
		g.consumer.suspend()
	}
}

func (g *group) kind() GroupType {
	if g.classic != nil {
		return Classic
	}
	return Consumer
}

func (g *group) recordKind() RecordKind {
	if g.classic != nil {
		return ClassicGroupRecord
	}
	return ConsumerGroupRecord
}

func (g *group) currentState() State {
	if g.classic != nil {
		return g.classic.state
	}
	return g.consumer.state()
}

func (g *group) currentGeneration() int32 {
	if g.classic != nil {
		return g.classic.generation
	}
	return g.consumer.epoch
}

func (g *group) memberIDs() []string {
	if g.classic != nil {
		return g.classic.ids()
	}
	return g.consumer.ids()
}

func (g *group) write(kind RecordKind, key string, tombstone bool) {
	g.c.out.Records = append(g.c.out.Records, Record{Kind: kind, Group: g.id, Key: key, Tombstone: tombstone})
}

// emit raises an event, about a member if who is not nil.
func (g *group) emit(e Event, who *identity) {
	e.At, e.Group, e.Type, e.Generation = g.c.origin.Add(g.c.now), g.id, g.kind(), g.currentGeneration()
	if who != nil {
		e.Member, e.InstanceID, e.ClientID = who.id, text(who.instance), who.clientID
	}
	g.c.out.Events = append(g.c.out.Events, e)
}

func (g *group) report(state State) {
	if g.reported != state {
		g.reported = state
		g.emit(Event{Kind: StateChanged, State: state}, nil)
	}
}

// identity says who a member of either protocol is.
type identity struct {
	id                   string
	instance             *string // nil unless static
	clientID, clientHost string
}

func (i *identity) who() *identity { return i }

// membership finds members by member id and by instance id.
type membership[M interface {
	comparable
	who() *identity
}] struct {
	members roster.Roster[string, M]
	static  roster.Roster[string, M]
}

func (s *membership[M]) enrol(m M) {
	s.members.Add(m.who().id, m)
	if instance := m.who().instance; instance != nil {
		s.static.Add(*instance, m)
	}
}

func (s *membership[M]) strike(m M) {
	s.members.Remove(m.who().id)
	if instance := m.who().instance; instance != nil {
		s.static.Remove(*instance)
	}
}

func (s *membership[M]) holder(instance *string) (m M) {
	if instance == nil {
		return m
	}
	return s.static.Get(*instance)
}

// identify finds the sender of a request, or says why it is no member.
func (s *membership[M]) identify(id string, instance *string) (M, code) {
	var m, nobody M
	if instance == nil {
		m = s.members.Get(id)
	} else {
		m = s.holder(instance)
	}
	switch {
	case m == nobody:
		return nobody, unknownMemberID
	case m.who().id != id:
		return nobody, fencedInstanceID
	}
	return m, none
}

// identifyLeaver is identify, but lets an administrator name only the instance.
func (s *membership[M]) identifyLeaver(id string, instance *string) (M, code) {
	var nobody M
	if m := s.holder(instance); id == "" && m != nobody {
		return m, none
	}
	return s.identify(id, instance)
}

func (s *membership[M]) ids() []string {
	ids := make([]string, s.members.Len())
	for i, m := range s.members.All() {
		ids[i] = m.who().id
	}
	return ids
}
