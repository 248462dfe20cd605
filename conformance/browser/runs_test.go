package browser

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/report"
)

func openRun(t *testing.T, title string, result *assertions.Result) *tab {
	t.Helper()
	return open(t, func(w io.Writer) error { return report.HTML(w, title, result) }).awaitTimeline()
}

// background runs work until stop is called or the test ends.
func background(t *testing.T, work func(ctx context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func startFranz(t *testing.T, b *fakebroker.Broker, name string) {
	t.Helper()
	b.Client(name).Started("billing", "payments")
	client, err := kgo.NewClient(
		kgo.SeedBrokers(b.Client(name).Addrs()...), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("payments"),
		kgo.Balancers(kgo.CooperativeStickyBalancer()), kgo.HeartbeatInterval(250*time.Millisecond),
		kgo.FetchMaxWait(50*time.Millisecond), kgo.AutoCommitInterval(200*time.Millisecond),
	)
	if err != nil {
		t.Fatal(err)
	}
	background(t, func(ctx context.Context) {
		defer client.Close()
		for ctx.Err() == nil {
			client.PollFetches(ctx)
		}
	})
}

func startMember(t *testing.T, b *fakebroker.Broker, name string, config member.Config) (stop func()) {
	b.Client(name).Started(config.Group, config.Topics...)
	config.Addr = b.Client(name).Addrs()[0]
	return background(t, func(ctx context.Context) {
		if err := member.New(config).Run(ctx); err != nil && ctx.Err() == nil {
			t.Errorf("%s: %v", name, err)
		}
	})
}

func records(n int) []fakebroker.Record {
	return fakebroker.Generate(n, func(i int) fakebroker.Record { return fakebroker.Record{Value: fmt.Append(nil, i)} })
}

// once plays a run for the first test that wants it.
func once(play func(*testing.T) *assertions.Result) func(*testing.T) *assertions.Result {
	var result *assertions.Result
	return func(t *testing.T) *assertions.Result {
		t.Helper()
		if result == nil {
			result = play(t)
		}
		return result
	}
}

// slowRejoin has three franz-go workers share twelve partitions. Then worker-2 is
// slow to rejoin, and what it gave up goes unread for longer than the budget.
var slowRejoin = once(func(t *testing.T) *assertions.Result {
	b := fakebroker.Start(t, fakebroker.Topic("payments", 12), fakebroker.Timeout(time.Minute))
	// Traffic is paced so that the picture has lag, and calm between rebalances.
	traffic := func(batches int) {
		for range batches {
			b.Produce(t, "payments", records(24)...)
			time.Sleep(40 * time.Millisecond)
		}
	}
	startFranz(t, b, "worker-1")
	b.AwaitStable(t, "billing", 1)
	traffic(15)
	startFranz(t, b, "worker-2")
	traffic(25)
	b.AwaitStable(t, "billing", 2)
	slow := b.Inject(t, faults.Delay("worker-2", 900*time.Millisecond, history.APIJoinGroup).Nth(2).Named("slow-rejoin"))
	startFranz(t, b, "worker-3")
	traffic(45)
	b.AwaitHits(t, slow, 1)
	b.AwaitStable(t, "billing", 3)
	traffic(10)
	b.AwaitDrained(t, "billing")
	return assertions.Run(b.History(), append(assertions.Defaults(), assertions.MaxPause(750*time.Millisecond))...)
})

// rewindAfter matches an answered commit of offset 1.
func rewindAfter(at time.Duration) func(*history.Event) bool {
	return func(e *history.Event) bool {
		x := e.Exchange
		return e.At > at && x != nil && x.API == history.APIOffsetCommit && x.Written > 0 &&
			slices.ContainsFunc(x.Request.Partitions, func(p history.PartitionData) bool { return p.Offset == 1 })
	}
}

const (
	markupClient = `<script>alert(1)</script>`
	markupGroup  = `"><img src=x onerror=alert(2)>`
	brokenClient = "bell\a\x00"
)

// oddNames has two groups, two topics, names that look like markup, and a member
// whose commits go backwards.
var oddNames = once(func(t *testing.T) *assertions.Result {
	b := fakebroker.Start(t, fakebroker.Topic("orders", 4), fakebroker.Topic("refunds", 2), fakebroker.Timeout(time.Minute))
	both := []string{"orders", "refunds"}
	var rewinding atomic.Bool
	rewind := func(_ history.Partition, position int64) int64 {
		if rewinding.Load() {
			return 1
		}
		return position
	}
	startMember(t, b, "auditor", member.Config{Group: "audit", Topics: both[:1], KIP848: true})
	startMember(t, b, brokenClient, member.Config{Group: markupGroup, Topics: both})
	startMember(t, b, markupClient, member.Config{Group: markupGroup, Topics: both, Commit: rewind})
	b.AwaitStable(t, markupGroup, 2)
	for _, topic := range both {
		b.Produce(t, topic, records(40)...)
	}
	b.AwaitDrained(t, markupGroup)
	b.AwaitDrained(t, "audit")
	drained := b.History().End
	rewinding.Store(true)
	b.Produce(t, "orders", records(40)...)
	b.AwaitEvent(t, rewindAfter(drained))
	return assertions.Run(b.History(), assertions.Defaults()...)
})

var rewound = history.Partition{Topic: "clicks", Index: 612}

// largeGroup has 100 members on 1,000 partitions, and removes one of them. Then
// one partition's offset goes backwards.
func largeGroup(t *testing.T) *assertions.Result {
	b := fakebroker.Start(t, fakebroker.Topic("clicks", 1000), fakebroker.Timeout(2*time.Minute))
	var stopLast func()
	var rewinding atomic.Bool
	rewind := func(p history.Partition, position int64) int64 {
		if p == rewound && rewinding.Load() {
			return 1
		}
		return position
	}
	for i := range 100 {
		config := member.Config{Group: "wide", Topics: []string{"clicks"}, Heartbeat: 250 * time.Millisecond, MetadataRefresh: time.Minute, Commit: rewind}
		stopLast = startMember(t, b, fmt.Sprint("worker-", i+1), config)
	}
	b.AwaitStable(t, "wide", 100)
	b.Produce(t, "clicks", records(3000)...)
	b.AwaitDrained(t, "wide")
	b.Client("worker-100").Crash()
	stopLast()
	b.Inject(t, faults.Expire("worker-100"))
	b.AwaitStable(t, "wide", 99)
	b.Produce(t, "clicks", records(3000)...)
	b.AwaitDrained(t, "wide")
	rewinding.Store(true)
	drained := b.Now()
	b.ProduceTo(t, "clicks", rewound.Index, records(1)...)
	b.AwaitEvent(t, rewindAfter(drained))
	return assertions.Run(b.History(), assertions.Defaults()...)
}
