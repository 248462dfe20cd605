package digest

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

func (d *Digester) commit(req *kmsg.OffsetCommitRequest) history.Request {
	r := member(req.MemberID, req.InstanceID, req.Generation)
	for _, t := range req.Topics {
		topic := d.topic(t.Topic, t.TopicID)
		r.Partitions = slices.Grow(r.Partitions, len(t.Partitions))
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic.at(p.Partition, p.Offset, 0))
		}
	}
	return r
}

func (d *Digester) appendCommitted(data []history.PartitionData, resp *kmsg.OffsetCommitResponse) []history.PartitionData {
	for _, t := range resp.Topics {
		topic := d.topic(t.Topic, t.TopicID)
		data = slices.Grow(data, len(t.Partitions))
		for _, p := range t.Partitions {
			data = append(data, topic.at(p.Partition, 0, p.ErrorCode))
		}
	}
	return data
}

func (d *Digester) txnCommit(req *kmsg.TxnOffsetCommitRequest) history.Request {
	r := member(req.MemberID, req.InstanceID, req.Generation)
	r.Txn = &history.Txn{ID: req.TransactionalID, Producer: req.ProducerID, Epoch: req.ProducerEpoch}
	for _, t := range req.Topics {
		topic := d.topic(t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic.at(p.Partition, p.Offset, 0))
		}
	}
	return r
}

func (d *Digester) txnCommitted(resp *kmsg.TxnOffsetCommitResponse) *history.Reply {
	r := new(history.Reply)
	for _, t := range resp.Topics {
		topic := d.topic(t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic.at(p.Partition, 0, p.ErrorCode))
		}
	}
	return r
}

func (t topic) appendEach(data []history.PartitionData, indexes []int32) []history.PartitionData {
	for _, index := range indexes {
		data = append(data, t.at(index, 0, 0))
	}
	return data
}

func (d *Digester) offsetFetch(parts []Part, req *kmsg.OffsetFetchRequest) []Part {
	if req.Version < 8 {
		r := history.Request{RequireStable: req.RequireStable}
		for _, t := range req.Topics {
			r.Partitions = topic{name: t.Topic}.appendEach(r.Partitions, t.Partitions)
		}
		return append(parts, Part{req.Group, r})
	}
	for _, g := range req.Groups {
		r := history.Request{RequireStable: req.RequireStable}
		if g.MemberID != nil {
			r.Member, r.Generation = *g.MemberID, g.MemberEpoch
		}
		for _, t := range g.Topics {
			r.Partitions = d.topic(t.Topic, t.TopicID).appendEach(r.Partitions, t.Partitions)
		}
		parts = append(parts, Part{g.Group, r})
	}
	return parts
}

func (d *Digester) offsetsFetched(resp *kmsg.OffsetFetchResponse, part int, group string) *history.Reply {
	if resp.Version < 8 {
		r := failed(resp.ErrorCode)
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				r.Partitions = append(r.Partitions, topic{name: t.Topic}.at(p.Partition, p.Offset, p.ErrorCode))
			}
		}
		return r
	}
	g := find(resp.Groups, part, func(g kmsg.OffsetFetchResponseGroup) bool { return g.Group == group })
	r := failed(g.ErrorCode)
	for _, t := range g.Topics {
		topic := d.topic(t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic.at(p.Partition, p.Offset, p.ErrorCode))
		}
	}
	return r
}

func offsetDelete(req *kmsg.OffsetDeleteRequest) (r history.Request) {
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic{name: t.Topic}.at(p.Partition, 0, 0))
		}
	}
	return r
}

func offsetsDeleted(resp *kmsg.OffsetDeleteResponse) *history.Reply {
	r := failed(resp.ErrorCode)
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic{name: t.Topic}.at(p.Partition, 0, p.ErrorCode))
		}
	}
	return r
}

func listOffsets(req *kmsg.ListOffsetsRequest) (r history.Request) {
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, topic{name: t.Topic}.at(p.Partition, p.Timestamp, 0))
		}
	}
	return r
}

func offsetsListed(resp *kmsg.ListOffsetsResponse) *history.Reply {
	r := new(history.Reply)
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if len(p.OldStyleOffsets) > 0 {
				p.Offset = p.OldStyleOffsets[0]
			}
			r.Partitions = append(r.Partitions, topic{name: t.Topic}.at(p.Partition, p.Offset, p.ErrorCode))
		}
	}
	return r
}
