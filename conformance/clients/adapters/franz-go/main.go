// Command franz-go is an at-least-once consumer on kgo: it marks what it has
// processed, lets the client commit the marks, and commits before a revocation.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/conformance/clients/adapters/contract"
)

// With KIP-848, kgo asks the broker for the assignor that resembles its balancer.
var balancers = map[string]func() kgo.GroupBalancer{
	"eager/range":                    kgo.RangeBalancer,
	"eager/roundrobin":               kgo.RoundRobinBalancer,
	"eager/sticky":                   kgo.StickyBalancer,
	"cooperative/cooperative-sticky": kgo.CooperativeStickyBalancer,
	"consumer/uniform":               kgo.CooperativeStickyBalancer,
	"consumer/range":                 kgo.RangeBalancer,
}

func main() { contract.Main(consume) }

func consume(ctx context.Context, s contract.Settings) error {
	opts := options(s)
	contract.Started()
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if n := len(p.Records); n > 0 {
				contract.Consumed(contract.Partition{Topic: p.Topic, Partition: p.Partition}, n, p.Records[0].Offset, p.Records[n-1].Offset)
				client.MarkCommitRecords(p.Records...)
			}
		})
		client.AllowRebalance()
		for _, failure := range fetches.Errors() {
			if code, ok := errors.AsType[*kerr.Error](failure.Err); ok && contract.Fatal(code.Code) {
				return failure.Err
			}
			if ctx.Err() == nil {
				log.Printf("poll: %v", failure.Err)
			}
		}
	}
	return nil
}

func options(s contract.Settings) []kgo.Opt {
	opts := []kgo.Opt{
		kgo.SeedBrokers(s.Bootstrap...),
		kgo.ClientID(s.Name),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
		kgo.ConsumerGroup(s.Group),
		kgo.ConsumeTopics(s.Topics...),
		kgo.Balancers(contract.Assignor(s, balancers)()),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),

		kgo.SessionTimeout(s.Session),
		kgo.HeartbeatInterval(s.Heartbeat),
		kgo.RebalanceTimeout(s.RebalanceTimeout()),
		kgo.RequestTimeoutOverhead(s.RequestTimeout()),
		kgo.DialTimeout(s.RequestTimeout()),
		kgo.FetchMaxWait(s.FetchWait()),
		kgo.MetadataMaxAge(s.MetadataRefresh),
		kgo.MetadataMinAge(min(s.Backoff(), s.MetadataRefresh)),
		kgo.RetryBackoffFn(func(int) time.Duration { return s.Backoff() }),

		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(max(s.CommitInterval, 100*time.Millisecond)), // kgo's floor
		kgo.AutoCommitCallback(reportCommit),
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			contract.Assigned(partitions)
		}),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
			client.CommitOffsetsSync(ctx, client.MarkedOffsets(), reportCommit)
			contract.Revoked(partitions)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			contract.Revoked(partitions)
		}),
	}
	if s.InstanceID != "" {
		opts = append(opts, kgo.InstanceID(s.InstanceID))
	}
	if s.Protocol == "consumer" {
		opts = append(opts, consumerProtocol())
	}
	return opts
}

func reportCommit(_ *kgo.Client, req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, err error) {
	if req == nil || len(req.Topics) == 0 {
		return
	}
	var offsets []contract.Offset
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			offsets = append(offsets, contract.Offset{Partition: contract.Partition{Topic: t.Topic, Partition: p.Partition}, Offset: p.Offset})
		}
	}
	if err == nil {
		err = refusal(resp)
	}
	contract.Committed(offsets, err)
}

func refusal(resp *kmsg.OffsetCommitResponse) error {
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode != 0 {
				return kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return nil
}
