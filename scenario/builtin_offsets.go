package scenario

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

type offsetMap map[string]map[int32]kgo.EpochOffset

func (m offsetMap) set(p history.Partition, offset kgo.EpochOffset) {
	if m[p.Topic] == nil {
		m[p.Topic] = map[int32]kgo.EpochOffset{}
	}
	m[p.Topic][p.Index] = offset
}

// progress is how far a consumer that commits by hand has got in the partitions
// that it owns, and how much of that the coordinator has acknowledged.
type progress struct {
	mu        sync.Mutex
	positions map[history.Partition]*position
}

type position struct {
	next         kgo.EpochOffset
	acknowledged int64
}

func (p *progress) advance(records ...*kgo.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.positions == nil {
		p.positions = map[history.Partition]*position{}
	}
	for _, r := range records {
		at := p.positions[partitionOf(r)]
		if at == nil {
			at = &position{}
			p.positions[partitionOf(r)] = at
		}
		if r.Offset >= at.next.Offset {
			at.next = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
		}
	}
}

func (p *progress) forget(byTopic map[string][]int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for partition := range partitionsOf(byTopic).All() {
		delete(p.positions, partition)
	}
}

func (p *progress) uncommitted() offsetMap {
	p.mu.Lock()
	defer p.mu.Unlock()
	offsets := offsetMap{}
	for partition, at := range p.positions {
		if at.next.Offset > at.acknowledged {
			offsets.set(partition, at.next)
		}
	}
	return offsets
}

func (p *progress) behind() bool { return len(p.uncommitted()) > 0 }

type (
	commitDone = func(*kgo.Client, *kmsg.OffsetCommitRequest, *kmsg.OffsetCommitResponse, error)
	committer  = func(context.Context, map[string]map[int32]kgo.EpochOffset, commitDone)
)

// commit sends what is not acknowledged. What fails is sent again by the next call.
func (p *progress) commit(ctx context.Context, send committer) {
	offsets := p.uncommitted()
	if len(offsets) == 0 {
		return
	}
	send(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, topic := range reply.Topics {
			for _, result := range topic.Partitions {
				if at := p.positions[history.Partition{Topic: topic.Topic, Index: result.Partition}]; at != nil && result.ErrorCode == 0 {
					at.acknowledged = max(at.acknowledged, offsets[topic.Topic][result.Partition].Offset)
				}
			}
		}
	})
}
