package examples

import (
	"context"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"example.com/fakebroker/scenario"
)

func TestSarama(t *testing.T) {
	scenario.Check(t, func(ctx context.Context, env *scenario.Env) error {
		config := sarama.NewConfig()
		group, offsets := &config.Consumer.Group, &config.Consumer.Offsets
		group.Session.Timeout, group.Heartbeat.Interval, group.Rebalance.Timeout = env.SessionTimeout, env.Heartbeat, env.RebalanceTimeout
		offsets.Initial, offsets.AutoCommit.Interval = sarama.OffsetOldest, env.CommitInterval
		config.Metadata.RefreshFrequency, config.Consumer.MaxWaitTime = env.MetadataRefresh, env.FetchWait
		config.Consumer.Retry.Backoff, group.Rebalance.Retry.Backoff = env.Heartbeat, env.Heartbeat
		for ; ctx.Err() == nil; time.Sleep(env.Heartbeat) {
			if consumer, err := sarama.NewConsumerGroup(env.Addrs, env.Group, config); err == nil {
				for ctx.Err() == nil && consumer.Consume(ctx, env.Topics, billing{env.Processed}) == nil { //nolint:revive // Consume returns at each rebalance.
				}
				consumer.Close()
			}
		}
		return nil
	})
}
