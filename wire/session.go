package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/catalog"
	"example.com/fakebroker/wire/internal/shape"
)

// A fetchSession follows the partitions that a connection's incremental fetches
// cover without naming them, so that faults can reach those too.
type fetchSession struct {
	partitions map[shape.Partition]struct{}
	named      history.Partitions // the same by name; nil when out of date
}

func (s *fetchSession) follow(req *kmsg.FetchRequest) {
	if req.Version < 7 || req.SessionEpoch <= 0 {
		clear(s.partitions)
		s.named = nil
		if req.Version < 7 || req.SessionEpoch < 0 {
			return
		}
	}
	if s.partitions == nil {
		s.partitions = map[shape.Partition]struct{}{}
	}
	before := len(s.partitions)
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			s.partitions[shape.Partition{Topic: t.Topic, TopicID: t.TopicID, Index: p.Partition}] = struct{}{}
		}
	}
	if len(s.partitions) != before || len(req.ForgottenTopics) > 0 {
		s.named = nil
	}
	for _, t := range req.ForgottenTopics {
		for _, index := range t.Partitions {
			delete(s.partitions, shape.Partition{Topic: t.Topic, TopicID: t.TopicID, Index: index})
		}
	}
}

func (s *fetchSession) covered(topics *catalog.Catalog) history.Partitions {
	if s.named == nil {
		for p := range s.partitions {
			name, _ := topics.Resolve(p.Topic, p.TopicID)
			s.named = append(s.named, history.TopicPartitions{Topic: name, Indexes: []int32{p.Index}})
		}
	}
	return s.named
}
