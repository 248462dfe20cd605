package examples

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// TestExactlyOnce copies three records in a transaction three times: the first
// is aborted, the second is a zombie's, and only the third counts.
func TestExactlyOnce(t *testing.T) {
	t.Parallel()
	for name, protocol := range map[string]kgo.Opt{
		"eager":       kgo.Balancers(kgo.RangeBalancer()),
		"cooperative": kgo.Balancers(kgo.CooperativeStickyBalancer()),
		"consumer":    kgo.ServerSideBalancer(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := fakebroker.Start(t, fakebroker.Topic("orders", 1), fakebroker.Topic("invoices", 1))
			b.Produce(t, "orders", fakebroker.Values("a", "b", "c")...)
			visible := func(when string, offsets fakebroker.Offsets, output ...string) {
				t.Helper()
				var got []string
				for _, r := range b.Records(t, "invoices") { // as read_committed sees them
					got = append(got, string(r.Value))
				}
				equal(t, "offsets "+when, b.Offsets(t, "billing"), offsets)
				equal(t, "output "+when, got, output)
			}

			zombie := newCopier(t, b.Client("zombie"), protocol)
			zombie.copyThree()
			_, err := zombie.End(t.Context(), kgo.TryAbort)
			zombie.must(err)
			visible("after an abort", fakebroker.Offsets{})

			// It tries again and sends its offsets, but its commit is held up on the way.
			zombie.copyThree()
			held := b.Inject(t, faults.Hold("zombie", history.APIEndTxn))
			ended := make(chan error, 1)
			go func() {
				_, err := zombie.End(t.Context(), kgo.TryCommit)
				ended <- err
			}()
			b.AwaitHits(t, held, 1)
			visible("before the commit", fakebroker.Offsets{})

			// A successor takes over the transactional id, which fences the zombie.
			successor := newCopier(t, b.Client("successor"), protocol)
			_, _, err = successor.Client().ProducerID(t.Context())
			successor.must(err)
			held.Remove()
			if err := <-ended; !errors.Is(err, kerr.ProducerFenced) {
				t.Fatalf("the zombie's commit: got %v, want PRODUCER_FENCED", err)
			}
			zombie.Close()
			visible("after the zombie's commit", fakebroker.Offsets{})

			b.AwaitMembers(t, "billing", "successor")
			successor.copyThree()
			committed, err := successor.End(t.Context(), kgo.TryCommit)
			successor.must(err)
			equal(t, "committed", committed, true)
			visible("after the commit", fakebroker.Offsets{orders(0): 3}, "a", "b", "c")
			assertions.Require(t, b.History(), assertions.NoLostCommits()...)
		})
	}
}

// A copier is a consume-transform-produce loop, one step at a time.
type copier struct {
	*kgo.GroupTransactSession
	t *testing.T
}

func newCopier(t *testing.T, endpoint *fakebroker.Client, protocol kgo.Opt) *copier {
	session, err := kgo.NewGroupTransactSession(protocol,
		kgo.SeedBrokers(endpoint.Addrs()...), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"),
		kgo.TransactionalID("copier"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DefaultProduceTopic("invoices"),
		kgo.HeartbeatInterval(100*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond),
	)
	c := &copier{session, t}
	c.must(err)
	t.Cleanup(c.Close)
	return c
}

// copyThree begins a transaction, and copies three records in it.
func (c *copier) copyThree() {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	fetches := c.PollFetches(ctx)
	c.must(fetches.Err())
	equal(c.t, "records polled", fetches.NumRecords(), 3)
	c.must(c.Begin())
	for r := range fetches.RecordsAll() {
		c.must(c.ProduceSync(ctx, kgo.SliceRecord(r.Value)).FirstErr())
	}
}

func (c *copier) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
