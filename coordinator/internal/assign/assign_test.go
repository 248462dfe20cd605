package assign

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// model changes a table at random and checks each computation from outside.
type model struct {
	table         *Table
	topics        []*Topic
	subscriptions []*Subscription
	members       []*Member
	born          int
}

func newModel(t *rapid.T, subscriptions int) *model {
	m := &model{table: NewTable()}
	for serial := range 4 {
		m.topics = append(m.topics, &Topic{Name: fmt.Sprint("t", serial), Serial: serial, Partitions: rapid.IntRange(1, 60).Draw(t, "partitions")})
	}
	for range subscriptions {
		m.subscriptions = append(m.subscriptions, &Subscription{topics: m.someTopics(t)})
	}
	return m
}

func (m *model) someTopics(t *rapid.T) []*Topic {
	return slices.DeleteFunc(slices.Clone(m.topics), func(*Topic) bool { return rapid.Bool().Draw(t, "without") })
}

func (m *model) change(t *rapid.T) {
	s := rapid.SampledFrom(m.subscriptions).Draw(t, "subscription")
	switch kind := rapid.IntRange(0, 6).Draw(t, "change"); {
	case kind <= 2 || len(m.members) == 0:
		m.born++
		m.members = append(m.members, &Member{})
		m.table.Place(m.members[len(m.members)-1], fmt.Sprint(m.born*7%10, m.born), s)
	case kind == 3:
		i := rapid.IntRange(0, len(m.members)-1).Draw(t, "leaver")
		m.table.Remove(m.members[i])
		m.members = slices.Delete(m.members, i, i+1)
	case kind == 4:
		mover := m.members[rapid.IntRange(0, len(m.members)-1).Draw(t, "mover")]
		m.table.Place(mover, mover.order, s)
	case kind == 5 && len(m.subscriptions) > 1:
		m.table.SetTopics(s, m.someTopics(t))
	default:
		m.topics[rapid.IntRange(0, 3).Draw(t, "topic")].Partitions += rapid.IntRange(1, 9).Draw(t, "more")
		for _, s := range m.subscriptions {
			m.table.SetTopics(s, s.topics)
		}
	}
}

func (m *model) targets() map[*Member][]Partition {
	targets := map[*Member][]Partition{}
	for _, member := range m.members {
		targets[member] = slices.Clone(m.table.Target(member))
	}
	return targets
}

// round makes a batch of changes and computes. It checks that nothing showed
// before the computation, and that each wanted partition has one subscriber after it.
func (m *model) round(t *rapid.T, assignor string) (before, after map[*Member][]Partition) {
	before = m.targets()
	for range rapid.IntRange(1, 5).Draw(t, "changes") {
		m.change(t)
	}
	for member, target := range m.targets() {
		if !slices.Equal(target, before[member]) {
			t.Fatalf("the target of %s changed without a computation", member.order)
		}
	}
	m.table.Compute(assignor)
	after = m.targets()
	owners := map[Partition]int{}
	for member, target := range after {
		for _, p := range target {
			if owners[p]++; owners[p] > 1 || !member.subscription.Has(p.Topic) || p.Index >= p.Topic.Partitions {
				t.Fatalf("%s must not have %s-%d", member.order, p.Topic.Name, p.Index)
			}
		}
		if !slices.IsSortedFunc(target, Compare) {
			t.Fatalf("the target of %s is not sorted", member.order)
		}
	}
	for member := range after {
		for _, topic := range member.subscription.topics {
			for index := range topic.Partitions {
				if owners[Partition{topic, index}] == 0 {
					t.Fatalf("nobody has %s-%d", topic.Name, index)
				}
			}
		}
	}
	return before, after
}

func checkBalanced(t *rapid.T, targets map[*Member][]Partition) {
	for heavy, held := range targets {
		for light, few := range targets {
			if len(held) >= len(few)+2 && slices.ContainsFunc(held, func(p Partition) bool { return light.subscription.Has(p.Topic) }) {
				t.Fatalf("%s has %d and could give to %s, which has %d", heavy.order, len(held), light.order, len(few))
			}
		}
	}
}

func TestPropertyUniformIsBalancedAndMovesTheMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, 1)
		for range 15 {
			before, after := m.round(t, Uniform)
			checkBalanced(t, after)
			total, kept := 0, 0
			var had []int
			for member, target := range after {
				total += len(target)
				had = append(had, len(before[member]))
				for _, p := range target {
					if slices.Contains(before[member], p) {
						kept++
					}
				}
			}
			// The most that can stay: the larger quotas go to those that had most.
			slices.Sort(had)
			best := 0
			for i, n := range had {
				best += min(n, (total+i)/len(had))
			}
			if kept != best {
				t.Fatalf("%d partitions stayed, and %d could have", kept, best)
			}
		}
	})
}

func TestPropertyUniformBalancesMixedSubscriptions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, 5)
		for range 15 {
			switch rapid.IntRange(0, 9).Draw(t, "detour") {
			case 8:
				m.round(t, Range)
			case 9:
				m.table.Rotate()
			}
			_, after := m.round(t, Uniform)
			checkBalanced(t, after)
			m.table.Compute(Uniform)
			for member, target := range m.targets() {
				if !slices.Equal(target, after[member]) {
					t.Fatalf("the target of %s changed for no reason", member.order)
				}
			}
		}
	})
}

// Targets are copied out lazily, so a table that is seldom read must still show
// the last computation and nothing later.
func TestPropertyUnreadTargetsDoNotChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, 3)
		for range 10 {
			for range 3 {
				m.change(t)
				m.table.Compute(Uniform)
			}
			want := map[*Member][]Partition{}
			for _, member := range m.members {
				want[member] = m.table.strategy.(*uniform).holdings(member)
			}
			m.change(t)
			m.change(t)
			for member, target := range m.targets() {
				if !slices.Equal(target, want[member]) {
					t.Fatalf("%s has %v, want %v", member.order, target, want[member])
				}
			}
		}
	})
}

func TestPropertyRangeDealsConsecutiveRunsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, 3)
		for range 15 {
			if rapid.IntRange(0, 9).Draw(t, "detour") == 9 {
				m.round(t, Uniform)
			}
			_, after := m.round(t, Range)
			for member, want := range m.dealRanges() {
				if !slices.Equal(after[member], want) {
					t.Fatalf("%s has %v, want %v", member.order, after[member], want)
				}
			}
		}
	})
}

func (m *model) dealRanges() map[*Member][]Partition {
	dealt := map[*Member][]Partition{}
	ordered := slices.SortedFunc(slices.Values(m.members), func(a, b *Member) int { return strings.Compare(a.order, b.order) })
	for _, topic := range m.topics {
		line := slices.DeleteFunc(slices.Clone(ordered), func(member *Member) bool { return !member.subscription.Has(topic) })
		next := 0
		for i, member := range line {
			waiting := len(line) - i
			for range (topic.Partitions - next + waiting - 1) / waiting {
				dealt[member] = append(dealt[member], Partition{topic, next})
				next++
			}
		}
	}
	return dealt
}
