package wire

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The versions from which a reply may carry the addresses of new leaders.
const produceHints, fetchHints = 10, 16

// mend puts right what kfake sends otherwise than Kafka, and reports whether it changed anything.
func mend(resp kmsg.Response) bool {
	switch resp := resp.(type) {
	case *kmsg.ProduceResponse:
		if len(resp.Brokers) == 0 || resp.Version >= produceHints {
			return false
		}
		resp.Brokers = nil
		for _, t := range resp.Topics {
			for i := range t.Partitions {
				t.Partitions[i].CurrentLeader.Default()
			}
		}
	case *kmsg.FetchResponse:
		if len(resp.Brokers) == 0 || resp.Version >= fetchHints {
			return false
		}
		resp.Brokers = nil
		for _, t := range resp.Topics {
			for i := range t.Partitions {
				t.Partitions[i].CurrentLeader.Default()
			}
		}
	case *kmsg.CreateTopicsResponse:
		for i := range resp.Topics {
			mendCreated(&resp.Topics[i])
		}
	case *kmsg.DescribeTopicPartitionsResponse:
		for _, t := range resp.Topics {
			for i := range t.Partitions {
				// Java's admin client fails on a null.
				t.Partitions[i].EligibleLeaderReplicas, t.Partitions[i].LastKnownELR = []int32{}, []int32{}
			}
		}
	default:
		return false
	}
	return true
}

// mendCreated suits Java's admin client, which fails on a null list of configs and on one with no source.
func mendCreated(t *kmsg.CreateTopicsResponseTopic) {
	t.Configs = append([]kmsg.CreateTopicsResponseTopicConfig{}, t.Configs...)
	for i := range t.Configs {
		t.Configs[i].Source = int8(kmsg.ConfigSourceDynamicTopicConfig)
	}
	slices.SortFunc(t.Configs, func(a, b kmsg.CreateTopicsResponseTopicConfig) int { return cmp.Compare(a.Name, b.Name) })
}
