// Command sarama is an at-least-once consumer on sarama's ConsumerGroup: it
// marks each message after processing it and calls Consume in a loop. sarama
// does not say how a commit ended, so offsets_committed is never printed.
package main

import (
	"context"
	"errors"
	"log"
	"time"

	"github.com/IBM/sarama"

	"example.com/fakebroker/conformance/clients/adapters/contract"
)

var strategies = map[string]func() sarama.BalanceStrategy{
	"eager/range":      sarama.NewBalanceStrategyRange,
	"eager/roundrobin": sarama.NewBalanceStrategyRoundRobin,
	"eager/sticky":     sarama.NewBalanceStrategySticky,
}

func main() { contract.Main(consume) }

func consume(ctx context.Context, s contract.Settings) error {
	config := configure(s)
	contract.Started()
	var group sarama.ConsumerGroup
	err := repeat(ctx, s.Backoff(), func() (done bool, err error) {
		group, err = sarama.NewConsumerGroup(s.Bootstrap, s.Group, config)
		return err == nil, err
	})
	if group == nil {
		return err
	}
	defer func() {
		if err := group.Close(); err != nil {
			log.Printf("close: %v", err)
		}
	}()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		for err := range group.Errors() {
			log.Printf("background: %v", err)
			if fatal(err) {
				fail(err)
			}
		}
	}()
	err = repeat(ctx, s.Backoff(), func() (bool, error) { return false, group.Consume(ctx, s.Topics, handler{}) })
	if cause := context.Cause(ctx); fatal(cause) {
		return cause
	}
	return err
}

// repeat calls step until it is done, fails fatally or ctx ends.
func repeat(ctx context.Context, backoff time.Duration, step func() (done bool, err error)) error {
	for ctx.Err() == nil {
		done, err := step()
		if done || fatal(err) {
			return err
		}
		if err != nil {
			log.Printf("retrying after: %v", err)
			time.Sleep(backoff)
		}
	}
	return nil
}

func fatal(err error) bool {
	if code, ok := errors.AsType[sarama.KError](err); ok {
		return contract.Fatal(int16(code))
	}
	_, misconfigured := errors.AsType[sarama.ConfigurationError](err)
	return misconfigured || errors.Is(err, sarama.ErrClosedConsumerGroup)
}

func configure(s contract.Settings) *sarama.Config {
	c := sarama.NewConfig()
	c.Version = sarama.V2_8_0_0 // today's default, named so that old releases speak alike
	c.ClientID = s.Name
	c.Net.DialTimeout = s.RequestTimeout()
	c.Net.ReadTimeout = s.RequestTimeout()
	c.Net.WriteTimeout = s.RequestTimeout()
	c.Metadata.AllowAutoTopicCreation = false
	c.Metadata.RefreshFrequency = s.MetadataRefresh
	c.Metadata.Retry.Backoff = s.Backoff()
	c.Consumer.Return.Errors = true
	c.Consumer.MaxWaitTime = s.FetchWait()
	c.Consumer.Retry.Backoff = s.Backoff()
	c.Consumer.Offsets.Initial = sarama.OffsetOldest
	c.Consumer.Offsets.AutoCommit.Interval = s.CommitInterval
	// With no retention, 1.40 sends OffsetCommit v1, which Kafka 4 no longer serves.
	c.Consumer.Offsets.Retention = 7 * 24 * time.Hour
	c.Consumer.Group.InstanceId = s.InstanceID
	c.Consumer.Group.Session.Timeout = s.Session
	c.Consumer.Group.Heartbeat.Interval = s.Heartbeat
	c.Consumer.Group.Rebalance.Timeout = s.RebalanceTimeout()
	c.Consumer.Group.Rebalance.Retry.Backoff = s.Backoff()
	c.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{contract.Assignor(s, strategies)()}
	return c
}

// handler reports ownership claim by claim: under cooperative rebalancing,
// Setup and Cleanup do not run when the assignment changes.
type handler struct{}

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	claimed := map[string][]int32{claim.Topic(): {claim.Partition()}}
	contract.Assigned(claimed)
	defer contract.Revoked(claimed)
	for {
		select {
		case m, open := <-claim.Messages():
			if !open {
				return nil
			}
			contract.Consumed(contract.Partition{Topic: m.Topic, Partition: m.Partition}, 1, m.Offset, m.Offset)
			session.MarkMessage(m, "")
		case <-session.Context().Done():
			return nil
		}
	}
}
