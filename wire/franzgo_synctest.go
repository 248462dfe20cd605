//go:build synctests

package wire

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Under this build tag franz-go's mutexes are channels, each made on first use.
// One of them is global (noConsumerSession in v1.22.5), and is first used when a
// consumer is closed just as it is assigned. If that happens in a bubble, the
// channel belongs to the bubble, and the next one to use it kills the process.
// So make it happen here, outside any.
func init() {
	_ = closeConsumerAsItIsAssigned() // If it fails, the hazard merely remains.
}

func closeConsumerAsItIsAssigned() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	f, err := New(Config{InMemory: true})
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.CreateTopic(ctx, "topic", 1); err != nil {
		return err
	}
	e, err := f.Endpoint("", 0)
	if err != nil {
		return err
	}
	type offsets = map[string]map[int32]kgo.Offset
	assigned, reached := context.WithCancel(ctx)
	defer reached()
	client, err := kgo.NewClient(
		kgo.SeedBrokers(e.Addrs()...), kgo.Dialer(e.DialContext), kgo.ConsumerGroup("group"), kgo.ConsumeTopics("topic"),
		kgo.AdjustFetchOffsetsFn(func(session context.Context, fetched offsets) (offsets, error) {
			reached()
			<-session.Done()
			return fetched, nil
		}),
	)
	if err != nil {
		return err
	}
	defer client.Close()
	<-assigned.Done()
	return ctx.Err()
}
