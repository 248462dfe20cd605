package wire

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
)

func TestAnEpochEndsWhereTheNextLeaderTookOver(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		end := func(epoch int32) [2]int64 {
			p := call[*kmsg.OffsetForLeaderEpochResponse](r.dial("a"), &kmsg.OffsetForLeaderEpochRequest{Version: 4, ReplicaID: -1,
				Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: topic,
					Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: -1, LeaderEpoch: epoch}}}},
			}).Topics[0].Partitions[0]
			return [2]int64{int64(p.LeaderEpoch), p.EndOffset}
		}
		r.produce(0, 5)
		r.inject(faults.MoveLeader(topic, 0))
		equal(t, "before the new leader has a record", end(0), [2]int64{0, 5})
		r.produce(0, 2)
		equal(t, "after it has", end(0), [2]int64{0, 5})
		equal(t, "the current epoch", end(1), [2]int64{1, 7})
		equal(t, "a future epoch", end(2), [2]int64{-1, -1})
		r.inject(faults.AdvanceLogStart(topic, 0, -1))
		r.inject(faults.MoveLeader(topic, 0))
		equal(t, "with every record deleted", end(1), [2]int64{1, 7})
	})
}
