// Package replay plays a history back once, into the facts that checks judge:
// grants and claims, rounds, fetch service, offsets, log contents and calm time.
// It passes no verdicts.
//
// What the coordinator did is taken from each exchange's outcome, when it was
// applied and answered. What a client knew is taken from the reply that it was
// sent, when that was written.
package replay

import (
	"cmp"
	"container/heap"
	"slices"

	"example.com/fakebroker/history"
)

// Event is one event of the history.
type Event = history.Event

// Model is all that follows from a history.
type Model struct {
	History  *history.History
	End      Time
	Upstream bool
	// Groups are in order of name.
	Groups  []*Group
	Clients []*Client
	Faults  []*Fault

	groups        map[string]*Group
	clients       map[string]*Client
	tester        *Client
	conns         map[int64]*Conn
	topics        map[string][]*Topic // by name, oldest first
	lastTopic     *Topic
	subscriptions map[string]*Subscription
	faults        map[string]*Fault
	txns          map[string]*transaction
	disturbances  []disturbance // those that reach every group
	stalls        []Span        // of the recorder
	commitWaits   []Span        // for a real cluster, too short to be stalls
	stalled       Spans         // the union of both

	agenda agenda
	mark   int64   // for marking slots as members of a list
	slots  []*Slot // reused by resolve
}

// Build replays a history.
func Build(h *history.History) *Model {
	m := &Model{
		History: h, End: h.End, Upstream: h.Header.Upstream,
		groups: map[string]*Group{}, clients: map[string]*Client{}, conns: map[int64]*Conn{},
		topics: map[string][]*Topic{}, subscriptions: map[string]*Subscription{},
		faults: map[string]*Fault{}, txns: map[string]*transaction{},
	}
	senders := m.survey()
	for i, e := range h.Events {
		m.catchUp(e.At)
		switch {
		case e.Exchange != nil:
			m.receive(&call{Event: e, x: e.Exchange, sender: senders[i]})
		case e.Coordinator != nil:
			m.coordinatorEvent(e)
		case e.Topic != nil:
			m.topicEvent(e)
		case e.Fault != nil:
			m.faultEvent(e)
		case e.Act != nil:
			m.act(e, senders[i].client)
		case e.Disconnect != nil && !e.Disconnect.ByClient && senders[i].client != nil:
			senders[i].client.touch(Span{e.At, e.At + 1})
		}
	}
	m.catchUp(Never)
	m.finish()
	return m
}

func (m *Model) finish() {
	m.finishFaults()
	m.stalled = union(slices.Concat(m.stalls, m.commitWaits), 0)
	for _, client := range m.Clients {
		client.finish()
	}
	for _, topics := range m.topics {
		for _, topic := range topics {
			topic.finish()
		}
	}
	m.Groups = slices.DeleteFunc(m.Groups, func(g *Group) bool { return len(g.Members)+len(g.Consumers)+len(g.Slots) == 0 })
	slices.SortFunc(m.Groups, func(a, b *Group) int { return cmp.Compare(a.Name, b.Name) })
	for _, g := range m.Groups {
		g.finishRounds()
		g.measureBounds()
		g.findWanted()
		g.findLosses()
		g.findCalm()
		g.explainRounds()
		g.findPauses()
	}
}

// sender is who an event came from. The party is set for a group's requests.
type sender struct {
	client *Client
	party  *party
}

// call is an exchange on its way through the replay, or else a consumer's end.
type call struct {
	*Event
	x *history.Exchange
	sender
	phase phase
	due   Time

	consumer *Consumer // nil if the request came from no running consumer
	life     *Life
	commit   *CommitRequest
	session  *session
}

type phase uint8

const (
	received phase = iota
	applied
	answered
	written
	lifeOver
)

// handlers are what an API means at each of its stamps.
type handlers [written + 1]func(*Model, *call)

var handlersByAPI = [...]handlers{
	history.APIJoinGroup:              {(*Model).joinReceived, (*Model).joinApplied, (*Model).joinAnswered, (*Model).joinWritten},
	history.APISyncGroup:              {nil, (*Model).syncApplied, (*Model).syncAnswered, (*Model).syncWritten},
	history.APIHeartbeat:              {(*Model).heartbeatReceived, nil, (*Model).heartbeatAnswered, (*Model).heartbeatWritten},
	history.APILeaveGroup:             {(*Model).leaveReceived, (*Model).leaveApplied},
	history.APIConsumerGroupHeartbeat: {(*Model).beatReceived, (*Model).beatApplied, (*Model).beatAnswered, (*Model).beatWritten},
	history.APIOffsetCommit:           {(*Model).commitReceived, (*Model).commitApplied, nil, (*Model).commitWritten},
	history.APITxnOffsetCommit:        {(*Model).commitReceived, (*Model).commitApplied},
	history.APIEndTxn:                 {applied: (*Model).endTxnApplied},
	history.APIInitProducerID:         {applied: (*Model).initProducerApplied},
	history.APIOffsetFetch:            {answered: (*Model).readAnswered, written: (*Model).readWritten},
	history.APIOffsetDelete:           {applied: (*Model).offsetDeleteApplied},
	history.APIDeleteGroups:           {applied: (*Model).deleteGroupApplied},
	history.APIFetch:                  {received: (*Model).fetchReceived, written: (*Model).fetchWritten},
	history.APIListOffsets:            {written: (*Model).listWritten},
	history.APIProduce:                {answered: (*Model).produceAnswered},
	history.APIMetadata:               {written: (*Model).metadataWritten},
}

func (m *Model) receive(c *call) {
	m.noteTrouble(c)
	if c.x.API < 0 || int(c.x.API) >= len(handlersByAPI) {
		return
	}
	if c.party != nil {
		c.consumer, c.life = c.party.running(c)
	}
	if handle := handlersByAPI[c.x.API][received]; handle != nil {
		handle(m, c)
	}
	if c.advance() {
		heap.Push(&m.agenda, c)
	}
}

// advance moves to the next stamp that matters, and reports whether there is one.
func (c *call) advance() bool {
	stamps := [...]Time{applied: c.x.Applied, answered: c.x.Answered, written: c.x.Written}
	if c.x.Outcome() == nil {
		stamps[answered] = 0
	}
	if c.x.Reply == nil {
		stamps[written] = 0
	}
	for c.phase++; c.phase <= written; c.phase++ {
		if c.due = stamps[c.phase]; c.due != 0 && handlersByAPI[c.x.API][c.phase] != nil {
			return true
		}
	}
	return false
}

// catchUp plays the stamps that fall before a time.
func (m *Model) catchUp(until Time) {
	for len(m.agenda) > 0 && m.agenda[0].due < until {
		c := heap.Pop(&m.agenda).(*call)
		if c.phase == lifeOver {
			c.consumer.stop(c.life)
			continue
		}
		handlersByAPI[c.x.API][c.phase](m, c)
		if c.advance() {
			heap.Push(&m.agenda, c)
		}
	}
}

// accepted returns the back end's reply if it was a success.
func accepted(x *history.Exchange) *history.Reply {
	if reply := x.Outcome(); reply != nil && reply.Error == 0 {
		return reply
	}
	return nil
}

// LastReceived returns when the last request that an event stands for came in.
func LastReceived(e *Event) Time {
	if e.Exchange != nil && e.Exchange.Run != nil {
		return e.Exchange.Run.LastReceived
	}
	return e.At
}

// EventTime orders events for [Since] and [Before].
func EventTime(e *Event) Time { return e.At }

type agenda []*call

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due < a[j].due }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(c any)        { *a = append(*a, c.(*call)) }

func (a *agenda) Pop() any {
	last := Last(*a)
	*a = (*a)[:len(*a)-1]
	return last
}
