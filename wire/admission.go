package wire

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/inspect"
	"example.com/fakebroker/wire/internal/shape"
)

// admission decides which batches may be stored.
type admission struct {
	inspector inspect.Inspector
	// stored counts what was admitted and not what was deleted, so it is put right when it reaches the limit.
	stored atomic.Int64
}

// admit empties the batches that must not be stored. kfake then calls them
// corrupt, after its own checks, and [explainRefusals] says what was really wrong.
func (b *embedded) admit(x *exchange, req *kmsg.ProduceRequest) (refused map[history.Partition]*brokerError) {
	full := b.makeRoom(req)
	for _, t := range req.Topics {
		for i := range t.Partitions {
			p, why := &t.Partitions[i], full
			if why == nil {
				why = batchError(b.admission.inspector.Check(p.Records))
			}
			if why == nil {
				continue
			}
			if refused == nil {
				refused = map[history.Partition]*brokerError{}
			}
			name, _ := b.front.topics.Resolve(t.Topic, t.TopicID)
			refused[history.Partition{Topic: name, Index: p.Partition}], p.Records, x.request, x.edited = why, nil, nil, true
		}
	}
	return refused
}

func batchError(err error) *brokerError {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, inspect.ErrTooLarge):
		return &brokerError{kerr.MessageTooLarge, err.Error()}
	case errors.Is(err, inspect.ErrZstd):
		return &brokerError{kerr.UnsupportedCompressionType, err.Error()}
	}
	return &brokerError{kerr.InvalidRecord, err.Error()}
}

func (b *embedded) explainRefusals(resp *kmsg.ProduceResponse, refused map[history.Partition]*brokerError) {
	for _, t := range resp.Topics {
		name, _ := b.front.topics.Resolve(t.Topic, t.TopicID)
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if why := refused[history.Partition{Topic: name, Index: p.Partition}]; why != nil && p.ErrorCode == kerr.CorruptMessage.Code {
				p.ErrorCode, p.ErrorMessage = why.code.Code, &why.message
				b.front.cfg.Logger.Warn("refused a batch", "topic", name, "partition", p.Partition, "reason", why.message)
			}
		}
	}
}

// makeRoom counts a request against [MaxStoredBytes], unless a retention bounds the logs.
func (b *embedded) makeRoom(req *kmsg.ProduceRequest) *brokerError {
	a, cfg := &b.admission, &b.front.cfg
	var size int64
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			size += int64(len(p.Records))
		}
	}
	if cfg.RetentionBytes > 0 || a.stored.Add(size) <= cfg.maxStored {
		return nil
	}
	stored := b.storedBytes()
	if stored+size <= cfg.maxStored {
		a.stored.Store(stored + size)
		return nil
	}
	why := fmt.Sprintf("the records would pass the limit of %d MiB in all topics; set a retention in bytes, or delete some", cfg.maxStored>>20)
	return &brokerError{kerr.PolicyViolation, why}
}

func (b *embedded) storedBytes() (stored int64) {
	names := b.front.topics.Names()
	// A closed store fails the request a moment later.
	_ = b.store.Do(func(c *kfake.Cluster) error {
		for _, name := range names {
			for _, info := range c.PartitionInfos(name) {
				stored += info.NumBytes
			}
		}
		return nil
	})
	return stored
}

// refuseNewcomer answers a join that would pass [MaxMembers], and returns nil for any other request.
func (f *Front) refuseNewcomer(req kmsg.Request) kmsg.Response {
	var joiner memberKey
	switch req := req.(type) {
	case *kmsg.JoinGroupRequest:
		joiner = memberKey{req.Group, req.MemberID}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		if req.MemberEpoch != 0 {
			return nil
		}
		joiner = memberKey{req.Group, req.MemberID}
	default:
		return nil
	}
	if f.roster.hasRoomFor(joiner, f.cfg.maxMembers) {
		return nil
	}
	f.cfg.Logger.Warn("refused a member", "group", joiner.group, "reason", fmt.Sprintf("the limit of %d in all groups is reached", f.cfg.maxMembers))
	return shape.Refuse(req, kerr.GroupMaxSizeReached.Code)
}
