package wire

import (
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// epochEnds answers OffsetForLeaderEpoch. kfake learns of an epoch from its first
// record, and until then calls the one before unknown, which a client takes for
// lost data. In Kafka an epoch begins when its leader takes over.
func (b *embedded) epochEnds(x *exchange, req *kmsg.OffsetForLeaderEpochRequest) (kmsg.Response, error) {
	resp, err := b.forwardEdited(x, x.node)
	if err != nil {
		return nil, err
	}
	asked := map[history.Partition]int32{}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			asked[history.Partition{Topic: t.Topic, Index: p.Partition}] = p.LeaderEpoch
		}
	}
	return resp, b.store.Do(func(c *kfake.Cluster) error {
		for _, t := range resp.(*kmsg.OffsetForLeaderEpochResponse).Topics {
			for i, p := range t.Partitions {
				epoch := asked[history.Partition{Topic: t.Topic, Index: p.Partition}]
				if p.ErrorCode != 0 || p.EndOffset > 0 || epoch < 0 {
					continue
				}
				// With no record left, kfake says 0 even if the log starts later.
				if log := c.PartitionInfo(t.Topic, p.Partition); log != nil && epoch < log.Epoch && (p.EndOffset < 0 || log.LogStartOffset == log.HighWatermark) {
					t.Partitions[i].LeaderEpoch, t.Partitions[i].EndOffset = epoch, log.HighWatermark
				}
			}
		}
		return nil
	})
}
