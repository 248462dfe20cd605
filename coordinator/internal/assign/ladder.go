package assign

// ladder files members by load. A load changes by one at a time, so the
// lightest and the heaviest member are found in amortised constant time.
type ladder struct {
	link      int       // which of a seat's links this ladder uses
	rungs     []*Member // by load: a ring, longest there first
	low, high int       // no member is outside these
}

// The two ladders that each member is on.
const (
	classLink = iota
	groupLink
)

type link struct{ previous, next *Member }

func (l *ladder) insert(m *Member) {
	load := m.seat.load
	for len(l.rungs) <= load {
		l.rungs = append(l.rungs, nil)
	}
	l.low, l.high = min(l.low, load), max(l.high, load)
	first := l.rungs[load]
	if first == nil {
		l.rungs[load], m.seat.links[l.link] = m, link{m, m}
		return
	}
	last := first.seat.links[l.link].previous
	m.seat.links[l.link] = link{last, first}
	last.seat.links[l.link].next, first.seat.links[l.link].previous = m, m
}

func (l *ladder) delete(m *Member) {
	at := m.seat.links[l.link]
	at.previous.seat.links[l.link].next, at.next.seat.links[l.link].previous = at.next, at.previous
	switch rung := &l.rungs[m.seat.load]; {
	case at.next == m:
		*rung = nil
	case *rung == m:
		*rung = at.next
	}
}

// lightest and heaviest need a ladder with a member on it.
func (l *ladder) lightest() *Member {
	for l.rungs[l.low] == nil {
		l.low++
	}
	return l.rungs[l.low]
}

func (l *ladder) heaviest() *Member {
	for l.rungs[l.high] == nil {
		l.high--
	}
	return l.rungs[l.high]
}

func (l *ladder) least() int { return l.lightest().seat.load }
func (l *ladder) most() int  { return l.heaviest().seat.load }
