package hardening

import (
	"context"
	"errors"
	"flag"
	"path/filepath"
	"testing"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
)

var starts = flag.Int("starts", 100, "how many brokers TestStartsAndClosesLeakNothing starts")

func TestStartsAndClosesLeakNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "history.jsonl")
	kinds := [][]fakebroker.Option{{}, {fakebroker.InMemory()}, {fakebroker.Brokers(3), fakebroker.HistoryFile(file)}}
	run := func(n int) usage {
		for i := range n {
			closeInMidFlight(t, i%2 == 0, kinds[i%len(kinds)])
		}
		return settled(t)
	}
	before := run(20)
	after := run(*starts)
	t.Logf("before: %v\nafter %d starts: %v", before, *starts, after)
	if after.exceeds(before, usage{heap: 256 << 10}) {
		t.Error("something leaked")
	}
}

// closeInMidFlight closes a broker that has a member, a running timer, a sleeping fault and a held request.
func closeInMidFlight(t *testing.T, kip848 bool, options []fakebroker.Option) {
	c, err := fakebroker.New(append(options, fakebroker.Topic("orders", 3))...)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, err := c.Client("a")
	check(t, err)
	_, err = c.Produce(ctx, "orders", fakebroker.Values("a", "b", "c")...)
	check(t, err)
	held := faults.Hold("a", history.APIOffsetCommit)
	held.Lasts = faults.Duration(time.Hour)
	hold, err := c.Inject(held)
	check(t, err)
	asleep := faults.Rebalance("billing")
	asleep.Match.When = &faults.Trigger{Step: faults.Leaving}
	_, err = c.Inject(asleep)
	check(t, err)

	m := member.New(member.Config{Addr: client.Addrs()[0], Dial: client.DialContext, Group: "billing", Topics: []string{"orders"}, KIP848: kip848})
	ended := make(chan error, 1)
	go func() { ended <- m.Run(ctx) }()
	check(t, errors.Join(c.AwaitHits(ctx, hold, 1), c.Close()))
	cancel()
	check(t, <-ended)
}
