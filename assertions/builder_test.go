package assertions_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

// short makes settle 3 × (100 + 200 + 0 + 200) ms = 1.5 s for eager and KIP-848
// groups, twice that for cooperative ones, and resume 500 ms. A fault adds 1 s
// of backoff and two sessions of 1 s.
var short = history.Promises{PollGap: 200 * ms, Grace: 200 * ms, Heartbeat: 100 * ms, Backoff: sec, MetadataRefresh: sec}

// story builds a history of group "g" on topic "t", one step after another.
type story struct {
	h          *history.History
	now        time.Duration
	assignor   string
	generation int32
	actors     []*actor
	end        map[int32]int64
}

// actor is a client with one connection to the coordinator and one for fetches.
type actor struct {
	s            *story
	name, member string
	instance     string
	conn         int64
	shared       bool
	generation   int32
	serverSide   bool
	// It heartbeats while it beats, and fetches from each position.
	beats     bool
	positions map[int32]int64
}

func newStory(assignor string, partitions int32) *story {
	s := &story{assignor: assignor, end: map[int32]int64{}, h: &history.History{Header: history.Header{Promises: short, Settings: map[string]string{
		"group.initial.rebalance.delay.ms": "0", "group.consumer.assignment.interval.ms": "0", "group.consumer.session.timeout.ms": "1000",
	}}}}
	s.topic(history.TopicChange{Kind: history.TopicCreated, Incarnation: 1, Partitions: partitions})
	return s
}

func (s *story) stamp() time.Duration { s.now += time.Microsecond; return s.now }

func (s *story) add(e history.Event) *history.Event {
	e.Seq, e.At = int64(len(s.h.Events)+1), s.stamp()
	s.h.Events = append(s.h.Events, &e)
	return &e
}

func (s *story) topic(change history.TopicChange) {
	change.Name = "t"
	s.add(history.Event{Topic: &change})
}

func (s *story) coordinator(client string, c history.Coordinator) {
	if !s.h.Header.Upstream {
		s.add(history.Event{Client: client, Group: "g", Coordinator: &c})
	}
}

func (s *story) fault(client string, f history.Fault) {
	s.add(history.Event{Client: client, Fault: &f})
}

// hit is a fault that touches a client once.
func (s *story) hit(a *actor) {
	s.fault(a.name, history.Fault{Kind: history.FaultInjected, Name: "cut", Effect: "close", Description: "close a connection"})
	s.fault(a.name, history.Fault{Kind: history.FaultHit, Name: "cut", Effect: "close"})
}

// silent adds a client that nobody reports on.
func (s *story) silent(name string) *actor {
	a := &actor{s: s, name: name, member: name + "-1", conn: int64(10 * (len(s.actors) + 1)), positions: map[int32]int64{}}
	s.actors = append(s.actors, a)
	return a
}

func (s *story) start(name string) *actor {
	a := s.silent(name)
	a.act(history.Act{Kind: history.Started, Topics: []string{"t"}, InProcess: true})
	return a
}

func (s *story) tester(api history.API, request history.Request, reply history.Reply) {
	e := (&actor{s: s, conn: 1}).exchange(api, request, reply)
	e.Exchange.Tester = true
}

func (s *story) produce(partition int32, n int64) {
	sent := data(partition, 0)
	sent[0].Records = int32(n)
	s.tester(history.APIProduce, history.Request{Partitions: sent}, history.Reply{Partitions: data(partition, s.end[partition])})
	s.end[partition] += n
}

// wait lets time pass, in which each actor heartbeats and fetches.
func (s *story) wait(d time.Duration) {
	for until := s.now + d; s.now < until; s.now += 50 * ms {
		for _, a := range s.actors {
			if a.beats {
				a.heartbeat(nil)
			}
			for _, partition := range slices.Sorted(maps.Keys(a.positions)) {
				a.fetch(partition, a.positions[partition])
			}
		}
	}
}

func (s *story) history() *history.History {
	s.h.End = s.stamp()
	return s.h
}

func parts(indexes ...int32) history.Partitions {
	return history.Partitions{{Topic: "t", Indexes: indexes}}
}

func data(partition int32, offset int64) []history.PartitionData {
	return []history.PartitionData{{Partition: history.Partition{Topic: "t", Index: partition}, Offset: offset}}
}

func code(err *kerr.Error) history.ErrorCode {
	if err == nil {
		return 0
	}
	return history.ErrorCode(err.Code)
}

func (a *actor) act(act history.Act) { a.s.add(history.Event{Client: a.name, Group: "g", Act: &act}) }

// process reports records of t-0.
func (a *actor) process(offsets ...int64) {
	for _, offset := range offsets {
		a.act(history.Act{Kind: history.Processed, Partition: history.Partition{Topic: "t", Index: 0}, Offset: offset})
	}
}

func (a *actor) halt() { a.beats = false; clear(a.positions) }

func (a *actor) crash() { a.halt(); a.act(history.Act{Kind: history.Crashed}) }

// send records a request that is applied and not yet answered.
func (a *actor) send(api history.API, request history.Request) *history.Event {
	x := &history.Exchange{API: api, Conn: a.conn, Shared: a.shared, Request: request}
	e := a.s.add(history.Event{Client: a.name, Group: "g", Exchange: x})
	if x.Applied = a.s.stamp(); api == history.APIFetch || api == history.APIProduce {
		e.Group, x.Conn = "", a.conn+1
	}
	return e
}

func (s *story) answer(e *history.Event, reply history.Reply) *history.Event {
	e.Exchange.Reply, e.Exchange.Answered, e.Exchange.Written = &reply, s.stamp(), s.stamp()
	return e
}

func (a *actor) exchange(api history.API, request history.Request, reply history.Reply) *history.Event {
	return a.s.answer(a.send(api, request), reply)
}

func (a *actor) as() history.Request {
	return history.Request{Member: a.member, Instance: a.instance, Generation: a.generation}
}

// join sends a JoinGroup that lists these partitions as owned.
func (a *actor) join(owned ...int32) *history.Event {
	maps.DeleteFunc(a.positions, func(p int32, _ int64) bool { return !slices.Contains(owned, p) })
	offer := history.Protocol{Name: a.s.assignor, Topics: []string{"t"}, Owned: parts(owned...), Generation: -1}
	a.beats = false
	return a.send(history.APIJoinGroup, history.Request{Member: a.member, Instance: a.instance, Join: &history.Join{
		SessionTimeout: sec, RebalanceTimeout: time.Minute, ProtocolType: "consumer", Protocols: []history.Protocol{offer},
	}})
}

// share is what a round gives one actor.
type share struct {
	*actor
	join       *history.Event
	partitions []int32
}

// gets joins, owning what it fetches if it is cooperative.
func (a *actor) gets(partitions ...int32) share {
	if a.s.assignor != "cooperative-sticky" {
		return share{a, a.join(), partitions}
	}
	return share{a, a.join(slices.Collect(maps.Keys(a.positions))...), partitions}
}

// round completes a classic round, led by the first, after which all fetch what they got.
func (s *story) round(shares ...share) {
	s.generation++
	var assignments []history.Assignment
	var members []history.Member
	for _, sh := range shares {
		assignments = append(assignments, history.Assignment{Member: sh.member, Partitions: parts(sh.partitions...)})
		members = append(members, history.Member{ID: sh.member})
	}
	for _, sh := range shares {
		s.answer(sh.join, history.Reply{Member: sh.member, Generation: s.generation, Leader: shares[0].member, Protocol: s.assignor, Members: members})
		members = nil
	}
	for _, sh := range shares {
		sh.generation, sh.beats = s.generation, true
		request := sh.as()
		request.Assignments, assignments = assignments, nil
		sh.exchange(history.APISyncGroup, request, history.Reply{Assigned: parts(sh.partitions...)})
		sh.take(sh.partitions...)
	}
}

func (a *actor) take(partitions ...int32) {
	maps.DeleteFunc(a.positions, func(p int32, _ int64) bool { return !slices.Contains(partitions, p) })
	for _, p := range partitions {
		a.positions[p] += 0
	}
}

func (a *actor) heartbeat(err *kerr.Error) {
	if a.serverSide {
		a.exchange(history.APIConsumerGroupHeartbeat, a.as(), history.Reply{Error: code(err), Member: a.member, Generation: a.generation, HeartbeatInterval: 100 * ms})
		return
	}
	a.exchange(history.APIHeartbeat, a.as(), history.Reply{Error: code(err)})
}

// beat is a KIP-848 heartbeat. Nil lists mean unchanged.
func (a *actor) beat(owned history.Partitions, epoch int32, assigned history.Partitions) {
	request := a.as()
	if request.Owned = owned; a.generation == 0 {
		request.Owned, request.Join = parts(), &history.Join{RebalanceTimeout: time.Minute, Topics: []string{"t"}}
	}
	a.serverSide, a.beats, a.generation = true, true, epoch
	if assigned != nil {
		a.take(assigned[0].Indexes...)
	}
	a.exchange(history.APIConsumerGroupHeartbeat, request, history.Reply{Member: a.member, Generation: epoch, Assigned: assigned, HeartbeatInterval: 100 * ms})
}

func (a *actor) leave(reason string) {
	a.halt()
	a.exchange(history.APILeaveGroup, history.Request{Leaving: []history.Member{{ID: a.member, Reason: reason}}}, history.Reply{})
}

func (a *actor) evict(cause history.Cause) {
	a.s.coordinator(a.name, history.Coordinator{Kind: history.MemberRemoved, Member: a.member, Cause: cause})
}

// fetch asks for an offset, and is sent all from there on.
func (a *actor) fetch(partition int32, offset int64) *history.Event {
	end, result := a.s.end[partition], data(partition, 0)
	if result[0].Log = (&history.LogData{HighWatermark: end}); offset < end {
		result[0].Log.Spans = []history.Span{{First: offset, Last: end - 1}}
	}
	if _, fetching := a.positions[partition]; fetching {
		a.positions[partition] = max(end, offset)
	}
	return a.exchange(history.APIFetch, history.Request{Partitions: data(partition, offset), Fetch: &history.Fetch{MaxWait: 100 * ms}}, history.Reply{Partitions: result})
}

func (a *actor) commit(partition int32, offset int64) *history.Event {
	return a.commitGetting(nil, partition, offset)
}

func (a *actor) commitGetting(err *kerr.Error, partition int32, offset int64) *history.Event {
	request, result := a.as(), data(partition, 0)
	request.Partitions, result[0].Error = data(partition, offset), code(err)
	return a.exchange(history.APIOffsetCommit, request, history.Reply{Partitions: result})
}

func (a *actor) read(partition int32, offset int64) {
	a.exchange(history.APIOffsetFetch, history.Request{Partitions: data(partition, 0), RequireStable: true}, history.Reply{Partitions: data(partition, offset)})
}

// transact commits an offset of t-0 in a transaction, which it then commits or aborts.
func (a *actor) transact(offset int64, commit bool) {
	request := a.as()
	request.Partitions, request.Txn = data(0, offset), &history.Txn{ID: "txn", Producer: 7}
	a.exchange(history.APITxnOffsetCommit, request, history.Reply{Partitions: data(0, 0)})
	a.exchange(history.APIEndTxn, history.Request{Txn: &history.Txn{ID: "txn", Producer: 7, Commit: commit}}, history.Reply{})
}

// lose takes back the writing of an exchange's reply.
func lose(e *history.Event) { e.Exchange.Abandoned, e.Exchange.Written = e.Exchange.Written, 0 }

// tale is a history, and what one check must make of it. It begins with the
// clients a and b started, in a group of the given assignor, on two partitions
// of ten records each.
type tale struct {
	name     string
	assignor string // range unless set
	tell     func(s *story, a, b *actor)
	// want is "held", "inconclusive", or who is blamed for a violation.
	want string
	// says is in the violation or the reason, and hazard is reported.
	says, hazard string
}

func (tt tale) history() *history.History {
	s := newStory("range", 2)
	if tt.assignor != "" {
		s.assignor = tt.assignor
	}
	s.produce(0, 10)
	s.produce(1, 10)
	tt.tell(s, s.start("a"), s.start("b"))
	return s.history()
}

func tellTales(t *testing.T, check assertions.Check, tales []tale) {
	t.Helper()
	for _, tt := range tales {
		t.Run(tt.name, func(t *testing.T) {
			h := tt.history()
			result := assertions.Run(h, check)
			outcome := result.Outcomes[0]
			got, text := string(outcome.Verdict), outcome.Reason
			if outcome.Verdict == assertions.Violated {
				first := outcome.Violations[0]
				got, text = strings.TrimPrefix(first.Blame.String(), "client "), first.String()
				if len(first.Evidence) == 0 {
					t.Errorf("no evidence in\n%s", text)
				}
			}
			if got != tt.want || !strings.Contains(text, tt.says) {
				t.Errorf("got %s (%s), want %s saying %q\n%s", got, text, tt.want, tt.says, result)
			}
			if tt.hazard != "" && result.Figures.Hazards[tt.hazard] == 0 {
				t.Errorf("got hazards %v, want %s", result.Figures.Hazards, tt.hazard)
			}
			// No history passes once events may be missing from it.
			h.Incomplete = "cut off"
			if cut := assertions.Run(h, assertions.Defaults()...); cut.Verdict == assertions.Held {
				t.Errorf("an incomplete history held:\n%s", cut)
			}
		})
	}
}

const (
	held         = "held"
	inconclusive = "inconclusive"
	coordinator  = "the coordinator"
	cooperative  = "cooperative-sticky"
)

// settled gives a partition each, and lets them be read.
func settled(s *story, a, b *actor) {
	s.round(a.gets(0), b.gets(1))
	s.wait(200 * ms)
}
