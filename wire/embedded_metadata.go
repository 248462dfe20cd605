package wire

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *embedded) metadata(x *exchange, req *kmsg.MetadataRequest) (kmsg.Response, error) {
	if b.front.cfg.AutoCreateTopics && (req.Version < 4 || req.AllowAutoTopicCreation) {
		if err := b.autoCreate(req); err != nil {
			return nil, err
		}
	}
	version := req.Version
	if version == 0 && len(req.Topics) == 0 {
		req.Version, req.Topics, x.request = 1, nil, nil // kfake reads version 0's "all" as "none"
	}
	b.topicsMu.RLock()
	forwarded, err := b.forward(x, x.node)
	b.topicsMu.RUnlock()
	if req.Version = version; err != nil {
		return nil, err
	}
	resp := forwarded.(*kmsg.MetadataResponse)
	resp.Version, x.edited = version, true
	for i := range resp.Topics {
		if t := &resp.Topics[i]; t.ErrorCode == kerr.UnknownTopicOrPartition.Code && t.Topic != nil && checkTopicName(*t.Topic) != nil {
			t.ErrorCode = kerr.InvalidTopicException.Code
		}
	}
	sortMetadata(resp)
	return resp, nil
}

// sortMetadata undoes kfake's map order.
func sortMetadata(resp *kmsg.MetadataResponse) {
	slices.SortFunc(resp.Topics, func(a, b kmsg.MetadataResponseTopic) int { return cmp.Compare(text(a.Topic), text(b.Topic)) })
	for _, t := range resp.Topics {
		slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
	}
}

func text(s *string) string { return *cmp.Or(s, new(string)) }

func (b *embedded) autoCreate(req *kmsg.MetadataRequest) error {
	for _, t := range req.Topics {
		name := text(t.Topic)
		if _, exists := b.front.topics.Get(name); !exists && checkTopicName(name) == nil {
			if err := b.createIfPossible(name); errors.Is(err, ErrClosed) {
				return err
			}
		}
	}
	return nil
}

func (b *embedded) createIfPossible(name string) error {
	b.topicsMu.Lock()
	defer b.topicsMu.Unlock()
	partitions, left := b.front.cfg.DefaultPartitions, b.room()
	if why := left.take(int(partitions)); why != nil {
		return why.code
	}
	if err := b.store.Do(func(c *kfake.Cluster) error { return c.CreateTopic(name, partitions, nil) }); err != nil {
		return err
	}
	return b.refresh([]string{name})
}
