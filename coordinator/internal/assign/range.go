package assign

import (
	"slices"

	"example.com/fakebroker/coordinator/internal/roster"
)

// ranges is the range assignor. One join shifts nearly every member's run, so
// it stores only each topic's line of subscribers, and works a target out when
// its member asks.
type ranges struct {
	lines   map[*Topic]*line
	changed roster.Roster[*Member, *Member]
	version int
}

// line is a topic as of the last computation.
type line struct {
	topic      *Topic
	partitions int
	orders     []string // sorted
}

// rank is a member as of the last computation.
type rank struct {
	order   string
	lines   []*line
	version int // of the cached target
}

func newRanges() *ranges { return &ranges{lines: map[*Topic]*line{}} }

func (r *ranges) add(m *Member)                          { r.changed.Add(m, m) }
func (r *ranges) remove(m *Member)                       { r.changed.Add(m, m) }
func (r *ranges) resubscribe(m *Member, _ *Subscription) { r.changed.Add(m, m) }

func (r *ranges) retopic(s *Subscription) {
	for _, m := range s.members.All() {
		r.changed.Add(m, m)
	}
}

func (r *ranges) compute() {
	r.version++
	for _, m := range r.changed.All() {
		r.leaveLines(m)
	}
	for _, m := range r.changed.All() {
		if m.subscription != nil {
			r.enterLines(m)
		}
	}
	r.changed = roster.Roster[*Member, *Member]{}
}

func (r *ranges) leaveLines(m *Member) {
	for _, l := range m.rank.lines {
		i, _ := slices.BinarySearch(l.orders, m.rank.order)
		if l.orders = slices.Delete(l.orders, i, i+1); len(l.orders) == 0 {
			delete(r.lines, l.topic)
		}
	}
	m.rank = rank{}
}

func (r *ranges) enterLines(m *Member) {
	m.rank.order = m.order
	for _, t := range m.subscription.topics {
		l := r.lines[t]
		if l == nil {
			l = &line{topic: t}
			r.lines[t] = l
		}
		i, _ := slices.BinarySearch(l.orders, m.order)
		l.partitions, l.orders = t.Partitions, slices.Insert(l.orders, i, m.order)
		m.rank.lines = append(m.rank.lines, l)
	}
}

func (r *ranges) target(m *Member) []Partition {
	if m.rank.version == r.version {
		return m.target
	}
	m.rank.version, m.target = r.version, nil
	for _, l := range m.rank.lines {
		i, _ := slices.BinarySearch(l.orders, m.rank.order)
		share, extras := l.partitions/len(l.orders), l.partitions%len(l.orders)
		start, end := i*share+min(i, extras), (i+1)*share+min(i+1, extras)
		m.target = slices.Grow(m.target, end-start)
		for index := start; index < end; index++ {
			m.target = append(m.target, Partition{l.topic, index})
		}
	}
	return m.target
}
