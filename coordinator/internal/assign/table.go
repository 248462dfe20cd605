// Package assign computes the target assignment of a KIP-848 group. It is told
// of each change as it happens, so that a computation costs what it moves and
// not the size of the group.
package assign

import (
	"cmp"
	"slices"

	"example.com/fakebroker/coordinator/internal/roster"
)

// The assignors.
const (
	Uniform = "uniform"
	Range   = "range"
)

// Topic is one life of a topic: a topic created again is another Topic.
type Topic struct {
	Name       string
	ID         [16]byte
	Partitions int // only grows
	Serial     int // orders topics, since ids are random
}

// Partition is one partition of a Topic.
type Partition struct {
	Topic *Topic
	Index int
}

// CompareTopics is the order of every list of topics.
func CompareTopics(a, b *Topic) int { return cmp.Compare(a.Serial, b.Serial) }

// Compare is the order of every list of partitions.
func Compare(a, b Partition) int {
	if a.Topic != b.Topic {
		return CompareTopics(a.Topic, b.Topic)
	}
	return cmp.Compare(a.Index, b.Index)
}

// Subscription is a set of topics that any number of members share.
type Subscription struct {
	topics  []*Topic
	members roster.Roster[*Member, *Member]
	class   *class
}

// Topics returns the sorted topics.
func (s *Subscription) Topics() []*Topic { return s.topics }

// Has reports whether t is subscribed to.
func (s *Subscription) Has(t *Topic) bool {
	_, found := slices.BinarySearchFunc(s.topics, t, CompareTopics)
	return found
}

// Members is the number of members placed on the subscription.
func (s *Subscription) Members() int { return s.members.Len() }

// Member is a member's place in a Table. The zero value is in none.
type Member struct {
	order        string
	subscription *Subscription
	target       []Partition // never changed in place
	seat         seat
	rank         rank
}

// strategy is an assignor. What it is told changes no target until compute.
type strategy interface {
	add(*Member)
	remove(*Member)
	resubscribe(m *Member, from *Subscription)
	retopic(*Subscription)
	compute()
	target(*Member) []Partition
}

// Table holds the members of one group and their targets.
type Table struct {
	members  roster.Roster[*Member, *Member]
	name     string
	strategy strategy
}

// NewTable returns a table without members.
func NewTable() *Table { return &Table{name: Uniform, strategy: newUniform()} }

// Place adds a member, or changes its subscription or its order, by which the
// range assignor sorts. Orders are unique.
func (t *Table) Place(m *Member, order string, s *Subscription) {
	from := m.subscription
	if from == s && m.order == order {
		return
	}
	m.order, m.subscription = order, s
	if from == nil {
		s.members.Add(m, m)
		t.members.Add(m, m)
		t.strategy.add(m)
		return
	}
	from.members.Remove(m)
	s.members.Add(m, m)
	t.strategy.resubscribe(m, from)
}

// Remove takes a member out for good.
func (t *Table) Remove(m *Member) {
	m.subscription.members.Remove(m)
	t.members.Remove(m)
	t.strategy.remove(m)
	m.subscription = nil
}

// SetTopics gives a subscription its sorted topics. It must be called again
// when one of them has grown.
func (t *Table) SetTopics(s *Subscription, topics []*Topic) {
	s.topics = topics
	if s.Members() > 0 {
		t.strategy.retopic(s)
	}
}

// Compute brings the targets up to date with the named assignor.
func (t *Table) Compute(assignor string) {
	switch assignor {
	case t.name:
	case Range:
		t.name, t.strategy = Range, newRanges()
		for _, m := range t.members.All() {
			m.seat, m.subscription.class = seat{}, nil
			t.strategy.add(m)
		}
	default:
		t.Impose(t.Target)
	}
	t.strategy.compute()
}

// Target returns a member's sorted target as of the last Compute or Impose.
// The caller must not change it.
func (t *Table) Target(m *Member) []Partition { return t.strategy.target(m) }

// Impose sets every target, whether or not they overlap or leave gaps. The
// uniform assignor then keeps as much of them as it can.
func (t *Table) Impose(target func(*Member) []Partition) {
	members := t.members.All()
	targets := make([][]Partition, len(members))
	for i, m := range members {
		targets[i] = target(m)
	}
	for _, m := range members {
		m.seat, m.rank, m.subscription.class = seat{}, rank{}, nil
	}
	u := newUniform()
	for i, m := range members {
		u.add(m)
		u.adopt(m, targets[i])
	}
	t.name, t.strategy = Uniform, u
}

// Rotate passes each target to the next member with the same subscription,
// which keeps balance and co-partitioning.
func (t *Table) Rotate() {
	next := make(map[*Member]*Member, t.members.Len())
	for _, m := range t.members.All() {
		if peers := m.subscription.members.All(); next[m] == nil {
			for i, peer := range peers {
				next[peer] = peers[(i+1)%len(peers)]
			}
		}
	}
	t.Impose(func(m *Member) []Partition { return t.Target(next[m]) })
}
