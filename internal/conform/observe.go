package conform

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"example.com/fakebroker/history"
)

// observer gathers what one client shows of itself on the wire.
type observer struct {
	client string

	mu   sync.Mutex
	seen observed
}

type observed struct {
	// connected is when it sent its first request.
	connected time.Duration
	// join and instance are from its first request to join.
	join     *history.Join
	joinAPI  history.API
	instance string
	// topics are all that it has subscribed to.
	topics []string
	// apis holds the highest version of each that it sent.
	apis map[history.API]int16
	// firstOffset is where it began to read, and reading when.
	firstOffset int64
	reading     time.Duration
	// These are when it sent each, once it had begun to read.
	heartbeats, commits, lookups, deliveries []time.Duration

	requiresStable, reports bool
}

func newObserver(client string) *observer {
	return &observer{client: client, seen: observed{apis: map[history.API]int16{}}}
}

func (o *observer) see(e *history.Event) {
	if e.Client != o.client {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	s, x := &o.seen, e.Exchange
	if x == nil {
		s.reports = s.reports || e.Act != nil && e.Act.Kind == history.Processed
		return
	}
	s.connected, s.apis[x.API] = cmp.Or(s.connected, e.At), max(s.apis[x.API], x.Version)
	s.requiresStable = s.requiresStable || x.Request.RequireStable
	if join := x.Request.Join; join != nil {
		if s.join == nil {
			s.join, s.joinAPI, s.instance = join, x.API, x.Request.Instance
		}
		s.topics = append(s.topics, join.Topics...)
		for _, offered := range join.Protocols {
			s.topics = append(s.topics, offered.Topics...)
		}
	}
	if x.API == history.APIFetch && s.reading == 0 && len(x.Request.Partitions) > 0 {
		s.reading, s.firstOffset = e.At, x.Request.Partitions[0].Offset
	}
	if s.reading == 0 || e.At < s.reading {
		return
	}
	switch x.API {
	case history.APIHeartbeat, history.APIConsumerGroupHeartbeat:
		s.heartbeats = append(s.heartbeats, e.At)
	case history.APIOffsetCommit, history.APITxnOffsetCommit:
		s.commits = append(s.commits, e.At)
	case history.APIMetadata:
		s.lookups = append(s.lookups, e.At)
	case history.APIFetch:
		if x.Reply != nil && slices.ContainsFunc(x.Reply.Partitions, func(p history.PartitionData) bool { return p.Log != nil && len(p.Log.Spans) > 0 }) {
			s.deliveries = append(s.deliveries, e.At)
		}
	}
}

// has reports whether what has been seen so far is enough.
func (o *observer) has(enough func(*observed) bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return enough(&o.seen)
}

// gaps returns the times between requests, sorted. A burst counts as one request.
func gaps(times []time.Duration, burst time.Duration) []time.Duration {
	var between []time.Duration
	times = slices.Sorted(slices.Values(times))
	for i := 1; i < len(times); i++ {
		if gap := times[i] - times[i-1]; gap > burst {
			between = append(between, gap)
		}
	}
	slices.Sort(between)
	return between
}

// period is the usual time between requests, or zero if they did not repeat. It
// is a median, since a busy machine stretches some gaps and shrinks the next.
func period(gaps []time.Duration) time.Duration {
	if len(gaps) == 0 {
		return 0
	}
	const step = 10 * time.Millisecond
	return max(gaps[len(gaps)/2].Round(step), step)
}

func (s *observed) heartbeatGaps() []time.Duration { return gaps(s.heartbeats, 0) }

func (s *observed) commitGaps() []time.Duration { return gaps(s.commits, 0) }

func (s *observed) lookupGaps() []time.Duration { return gaps(s.lookups, 50*time.Millisecond) }
