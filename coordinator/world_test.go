package coordinator_test

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

const (
	group           = "billing"
	sessionMillis   = 10_000
	rebalanceMillis = 8_000
)

var (
	dawn       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	topicNames = []string{"t0", "t1", "t2"}
)

type fataler interface{ Fatalf(string, ...any) }

func settings(t fataler, profile string, overrides map[string]string) coordinator.Settings {
	s, err := coordinator.NewSettings(profile, overrides)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

// world plays one random scenario: members, topics and faults around a coordinator.
type world struct {
	t      fataler
	choose func(n int) int // from 0 to n-1
	styles []style
	c      *coordinator.Coordinator
	now    time.Time

	members    []*member
	born       int
	partitions map[string]int32
	ids        map[string][16]byte
	names      map[[16]byte]string
	changes    int

	tokens    coordinator.Token
	asked     map[coordinator.Token]*member
	loseReply bool
	trace     *tracer         // or nil
	enrolled  map[string]bool // by the coordinator's events alone

	// A downgrade stores targets as if they were held. If its round is cut short,
	// Kafka has forgotten who holds what: see testdata/migration.txt.
	downgrading, forgot bool
}

func newWorld(t fataler, choose func(int) int, s coordinator.Settings, styles ...style) *world {
	w := &world{
		t: t, choose: choose, styles: styles, now: dawn,
		c:          coordinator.New(coordinator.Config{Settings: s, Brokers: 2}),
		partitions: map[string]int32{}, ids: map[string][16]byte{}, names: map[[16]byte]string{},
		asked: map[coordinator.Token]*member{}, enrolled: map[string]bool{},
	}
	w.grow(topicNames[0])
	w.grow(topicNames[1])
	return w
}

func pick[T any](w *world, from []T) T { return from[w.choose(len(from))] }

func (w *world) grow(name string) {
	if w.changes++; w.partitions[name] == 0 {
		id := [16]byte{1, byte(w.changes), byte(w.changes >> 8)}
		w.ids[name], w.names[id] = id, name
	}
	w.partitions[name] += int32(1 + w.choose(3))
	w.take(w.c.SetTopic(w.now, coordinator.Topic{Name: name, ID: w.ids[name], Partitions: w.partitions[name]}))
}

// deleteTopic also ends all ownership of it: what is created later is another topic.
func (w *world) deleteTopic(name string) {
	w.changes++
	w.names[w.ids[name]] = "deleted " + strconv.Itoa(w.changes)
	delete(w.partitions, name)
	for _, m := range w.members {
		m.owned = slices.DeleteFunc(m.owned, func(p coordinator.TopicPartition) bool { return p.Topic == name })
	}
	w.take(w.c.DeleteTopic(w.now, name))
}

func (w *world) spawn() {
	w.born++
	m := &member{world: w, style: pick(w, w.styles), mustJoin: true}
	if len(w.styles) == 1 && w.choose(4) == 3 {
		m.instance = new("i" + strconv.Itoa(w.born))
	}
	w.subscribe(m)
	w.start(m)
}

func (w *world) start(m *member) {
	if w.born++; m.style == modern {
		m.id = "m" + strconv.Itoa(w.born)
	}
	w.members = append(w.members, m)
	w.act(m)
}

func (w *world) subscribe(m *member) {
	m.topics, m.pattern = pick(w, [][]string{topicNames, topicNames, topicNames[:1], topicNames[1:]}), ""
	m.mustJoin, m.mustSync, m.inSync = true, false, false
	if m.style != modern {
		return
	}
	switch w.choose(8) {
	case 5:
		m.topics, m.pattern = nil, "t."
	case 6:
		m.assignor = new("range")
	case 7:
		m.assignor = new("uniform")
	}
}

func (w *world) send(m *member, r kmsg.Request) {
	w.tokens++
	w.trace.request(w.tokens, r)
	w.asked[w.tokens], m.waiting = m, true
	w.take(w.c.Handle(w.now, coordinator.Request{Token: w.tokens, Node: w.c.NodeFor(group), ClientID: "c", Body: r}))
}

func (w *world) act(m *member) {
	if !m.waiting {
		w.send(m, m.next())
	}
}

func (w *world) take(out coordinator.Output) {
	w.trace.output(out)
	for _, e := range out.Events {
		w.note(e)
	}
	for _, reply := range out.Replies {
		m, waiting := w.asked[reply.Token]
		if !waiting {
			w.t.Fatalf("token %d was answered twice", reply.Token)
		}
		delete(w.asked, reply.Token)
		if w.loseReply {
			reply.Body = nil
		}
		if !m.gone {
			m.hear(reply.Body)
		}
	}
	w.loseReply = false
}

func (w *world) note(e coordinator.Event) {
	switch e.Kind {
	case coordinator.MemberAdded, coordinator.MemberReplaced:
		delete(w.enrolled, e.Replaced)
		w.enrolled[e.Member] = true
	case coordinator.MemberRemoved:
		delete(w.enrolled, e.Member)
	case coordinator.Loaded:
		clear(w.enrolled)
		for _, id := range e.Members {
			w.enrolled[id] = true
		}
		w.forgot = w.forgot || w.downgrading
	case coordinator.Migrated:
		w.forgot = w.forgot || w.downgrading
		w.downgrading = e.Type == coordinator.Classic && len(e.Members) > 0
	case coordinator.RoundCompleted:
		w.downgrading = false
	case coordinator.StateChanged:
		for _, m := range w.members {
			m.passedOver = m.passedOver || e.State == coordinator.CompletingRebalance && m.instance != nil && !m.waiting
		}
	}
}

// try takes the output of a fault that may not apply just now.
func (w *world) try(out coordinator.Output, _ error) { w.take(out) }

func (w *world) pass(d time.Duration) {
	w.now = w.now.Add(d)
	w.take(w.c.Advance(w.now))
}

func (w *world) drop(m *member) {
	m.gone = true
	w.members = slices.DeleteFunc(w.members, func(other *member) bool { return other == m })
}

// step does one random thing: half the time a member just gets on with it.
func (w *world) step() {
	if len(w.members) == 0 {
		w.spawn()
		return
	}
	switch m := pick(w, w.members); w.choose(28) - 14 {
	default:
		w.act(m)
	case 0, 1:
		w.spawn()
	case 2:
		w.send(m, m.farewell())
		w.drop(m)
	case 3: // a crash, and for a static member a restart
		if w.drop(m); m.instance != nil {
			w.start(&member{world: w, style: m.style, instance: m.instance, topics: m.topics, pattern: m.pattern, mustJoin: true})
		}
	case 4:
		w.loseReply = true
		w.act(m)
	case 5, 6:
		w.pass(pick(w, []time.Duration{time.Millisecond, time.Second, 6 * time.Second}))
	case 7:
		w.grow(pick(w, topicNames))
	case 8:
		if len(w.styles) == 1 && m.style == modern { // classic assignments cannot tell a topic from its namesake
			w.deleteTopic(pick(w, topicNames))
		}
	case 9:
		if !m.waiting && (m.instance == nil || m.style == modern) {
			w.subscribe(m)
		}
	case 10:
		w.try(w.c.ExpireMember(w.now, group, m.id))
	case 11:
		w.try(w.c.FenceMember(w.now, group, m.id))
	case 12:
		w.try(w.c.ForceRebalance(w.now, group))
	case 13:
		w.try(w.c.FailOver(w.now, w.c.NodeFor(group), int32(w.choose(2)), time.Duration(w.choose(2))*time.Second))
	}
}

// overlap names a partition that two members own while the group has both.
// A member that was evicted or passed over cannot know yet, so it does not count.
func (w *world) overlap() error {
	owners := map[coordinator.TopicPartition]*member{}
	for _, m := range w.members {
		if !w.enrolled[m.id] || m.passedOver {
			continue
		}
		for _, p := range m.owned {
			if other := owners[p]; other != nil {
				return fmt.Errorf("%s and %s both own %v", other.id, m.id, p)
			}
			owners[p] = m
		}
	}
	return nil
}

// unsettled says what still keeps the group from rest, in which every wanted
// partition has one owner and the coordinator agrees.
func (w *world) unsettled() string {
	if s := w.c.Summary(group); s.Members != len(w.members) || !s.Settled && s.Members > 0 {
		return "the coordinator is not settled"
	}
	wanted, owned := 0, 0
	for name, partitions := range w.partitions {
		if slices.ContainsFunc(w.members, func(m *member) bool { return m.wants(name) }) {
			wanted += int(partitions)
		}
	}
	for _, m := range w.members {
		if !w.enrolled[m.id] || slices.ContainsFunc(m.owned, func(p coordinator.TopicPartition) bool { return !m.wants(p.Topic) }) {
			return "a member is out of the group, or owns what it does not want"
		}
		owned += len(m.owned)
	}
	if owned != wanted || w.overlap() != nil {
		return "not every partition has one owner"
	}
	return ""
}

func (m *member) wants(topic string) bool {
	return m.partitions[topic] > 0 && (m.pattern != "" || slices.Contains(m.topics, topic))
}

// play runs random steps, then stops all faults and waits for the group to rest.
func (w *world) play(steps int) {
	check := func() {
		if err := w.overlap(); err != nil && !w.forgot {
			w.t.Fatalf("%v", err)
		}
	}
	for range steps {
		w.step()
		check()
	}
	for start := w.now; w.unsettled() != ""; w.pass(2 * time.Second) {
		if w.now.Sub(start) > 2*time.Minute {
			w.t.Fatalf("two minutes after the last fault %s: %+v\n%+v", w.unsettled(), w.c.Summary(group), w.c.Members(group))
		}
		for _, m := range w.members {
			w.act(m)
			check()
			w.act(m)
			check()
		}
	}
}
