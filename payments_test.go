package fakebroker_test

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
)

func TestPayments(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Topic("payments", 12))
	startMyConsumer(t, b.Client("worker-1").Addrs()) // any client library, unchanged
	startMyConsumer(t, b.Client("worker-2").Addrs())
	b.Produce(t, "payments", fakebroker.Values("a", "b", "c")...)
	b.AwaitStable(t, "billing", 2)

	drop := b.Inject(t, faults.DropHeartbeats("worker-1"))
	b.AwaitStable(t, "billing", 1)
	drop.Remove()
	b.Inject(t, faults.DelayPolls("worker-2", 50*time.Millisecond).Once())
	b.AddPartitions(t, "payments", 4)
	b.ProduceTo(t, "payments", 15, fakebroker.Values("d", "e")...)
	b.AwaitStable(t, "billing", 2)
	b.AwaitDrained(t, "billing")

	assertions.Require(t, b.History(), assertions.Defaults()...)
}

// startMyConsumer stands for an application: an ordinary franz-go consumer with
// short timings.
func startMyConsumer(t *testing.T, addrs []string, options ...kgo.Opt) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(addrs...), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("payments"),
		kgo.SessionTimeout(2 * time.Second), kgo.HeartbeatInterval(100 * time.Millisecond),
		kgo.AutoCommitInterval(100 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.MetadataMinAge(50 * time.Millisecond), kgo.MetadataMaxAge(200 * time.Millisecond),
	}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			// A poll auto-commits what the one before it returned.
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			client.PollFetches(ctx)
			cancel()
		}
	}()
	t.Cleanup(func() { <-done; client.Close() })
}
