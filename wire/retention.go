package wire

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// retention trims the logs as they are written. kfake would do so once an hour.
type retention struct {
	mu      sync.Mutex
	written int64                      // bytes since the last trim
	grown   map[history.Partition]bool // the partitions that they went to
}

// retain trims after every quarter of a partition's allowance, so no log passes it by much more.
func (b *embedded) retain(req *kmsg.ProduceRequest) error {
	r := &b.trim
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.grown == nil {
		r.grown = map[history.Partition]bool{}
	}
	for _, t := range req.Topics {
		name, _ := b.front.topics.Resolve(t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			r.written += int64(len(p.Records))
			r.grown[history.Partition{Topic: name, Index: p.Partition}] = true
		}
	}
	if r.written < b.front.cfg.RetentionBytes/4 {
		return nil
	}
	grown := r.grown
	r.written, r.grown = 0, nil
	return b.store.Do(func(c *kfake.Cluster) error {
		before := make(map[history.Partition]int64, len(grown))
		for p := range grown {
			if info := c.PartitionInfo(p.Topic, p.Index); info != nil {
				before[p] = info.LogStartOffset
			}
		}
		c.ApplyRetention()
		for p, start := range before {
			if info := c.PartitionInfo(p.Topic, p.Index); info != nil && info.LogStartOffset > start {
				b.front.recordLogStart(p, info.LogStartOffset)
			}
		}
		return nil
	})
}
