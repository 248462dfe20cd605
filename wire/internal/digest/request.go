// Package digest boils requests and replies down to what a history keeps of
// them. Nothing that it returns aliases a frame.
package digest

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
	"example.com/fakebroker/wire/internal/catalog"
	"example.com/fakebroker/wire/internal/shape"
)

// A Digester is safe for concurrent use.
type Digester struct {
	Topics *catalog.Catalog
	// opaque holds the groups last joined under a protocol type other than
	// "consumer", which an old SyncGroup does not repeat.
	opaque sync.Map
}

// Part is the share of a request that is about one group, or about none.
type Part struct {
	Group   string
	Request history.Request
}

// Request appends the parts of a request: one for each group that it names, or
// else just one. That is empty if the history keeps no contents of its API.
func (d *Digester) Request(parts []Part, req kmsg.Request) []Part {
	if all := d.parts(parts, req); len(all) > len(parts) {
		return all
	}
	return append(parts, Part{})
}

func (d *Digester) parts(parts []Part, req kmsg.Request) []Part {
	switch req := req.(type) {
	case *kmsg.HeartbeatRequest:
		return append(parts, Part{req.Group, member(req.MemberID, req.InstanceID, req.Generation)})
	case *kmsg.ConsumerGroupHeartbeatRequest:
		return append(parts, Part{req.Group, d.consumerHeartbeat(req)})
	case *kmsg.JoinGroupRequest:
		return append(parts, Part{req.Group, join(req)})
	case *kmsg.SyncGroupRequest:
		return append(parts, Part{req.Group, d.sync(req)})
	case *kmsg.LeaveGroupRequest:
		return append(parts, Part{req.Group, leave(req)})
	case *kmsg.OffsetCommitRequest:
		return append(parts, Part{req.Group, d.commit(req)})
	case *kmsg.TxnOffsetCommitRequest:
		return append(parts, Part{req.Group, d.txnCommit(req)})
	case *kmsg.OffsetFetchRequest:
		return d.offsetFetch(parts, req)
	case *kmsg.OffsetDeleteRequest:
		return append(parts, Part{req.Group, offsetDelete(req)})
	case *kmsg.FetchRequest:
		return append(parts, Part{Request: d.fetch(req)})
	case *kmsg.ProduceRequest:
		return append(parts, Part{Request: d.produce(req)})
	case *kmsg.ListOffsetsRequest:
		return append(parts, Part{Request: listOffsets(req)})
	case *kmsg.MetadataRequest:
		return append(parts, Part{Request: d.metadata(req)})
	case *kmsg.EndTxnRequest:
		txn := &history.Txn{ID: req.TransactionalID, Producer: req.ProducerID, Epoch: req.ProducerEpoch, Commit: req.Commit}
		return append(parts, Part{Request: history.Request{Txn: txn}})
	case *kmsg.InitProducerIDRequest:
		txn := &history.Txn{ID: text(req.TransactionalID), Producer: req.ProducerID, Epoch: req.ProducerEpoch}
		return append(parts, Part{Request: history.Request{Txn: txn}})
	}
	for _, group := range shape.Groups(req) {
		parts = append(parts, Part{Group: group})
	}
	return parts
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func millis(ms int32) time.Duration { return time.Duration(max(ms, 0)) * time.Millisecond }

func member(id string, instance *string, generation int32) history.Request {
	return history.Request{Member: id, Instance: text(instance), Generation: generation}
}

// topic is a topic as the history names it.
type topic struct {
	name        string
	incarnation int32
}

func (d *Digester) topic(name string, id [16]byte) topic {
	name, incarnation := d.Topics.Resolve(name, id)
	return topic{name, incarnation}
}

func (t topic) list(indexes []int32) history.TopicPartitions {
	return history.TopicPartitions{Topic: t.name, Incarnation: t.incarnation, Indexes: slices.Clone(indexes)}
}

func (t topic) at(index int32, offset int64, code int16) history.PartitionData {
	return history.PartitionData{
		Partition:   history.Partition{Topic: t.name, Index: index},
		Incarnation: t.incarnation, Offset: offset, Error: history.ErrorCode(code),
	}
}

func (d *Digester) consumerHeartbeat(req *kmsg.ConsumerGroupHeartbeatRequest) history.Request {
	r := member(req.MemberID, req.InstanceID, req.MemberEpoch)
	if req.RebalanceTimeoutMillis >= 0 || req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil || req.ServerAssignor != nil {
		r.Join = &history.Join{
			RebalanceTimeout: millis(req.RebalanceTimeoutMillis), Topics: slices.Clone(req.SubscribedTopicNames),
			Regex: req.SubscribedTopicRegex, Assignor: text(req.ServerAssignor),
		}
	}
	if req.Topics != nil {
		r.Owned = make(history.Partitions, len(req.Topics))
		for i, t := range req.Topics {
			r.Owned[i] = d.topic("", t.TopicID).list(t.Partitions)
		}
	}
	return r
}

func join(req *kmsg.JoinGroupRequest) history.Request {
	r := member(req.MemberID, req.InstanceID, 0)
	r.Join = &history.Join{
		SessionTimeout: millis(req.SessionTimeoutMillis), RebalanceTimeout: millis(req.RebalanceTimeoutMillis),
		ProtocolType: req.ProtocolType, Reason: text(req.Reason),
	}
	if req.Version == 0 {
		r.Join.RebalanceTimeout = r.Join.SessionTimeout
	}
	for _, offered := range req.Protocols {
		p := history.Protocol{Name: offered.Name, Opaque: true, Generation: -1}
		if sub, err := consumerproto.Subscription(offered.Metadata); err == nil && req.ProtocolType == consumerproto.ProtocolType {
			p.Opaque, p.Topics = false, sub.Topics
			if sub.Version >= 2 {
				p.Generation = sub.Generation
			}
			for _, owned := range sub.OwnedPartitions {
				p.Owned = append(p.Owned, history.TopicPartitions{Topic: owned.Topic, Indexes: owned.Partitions})
			}
		}
		r.Join.Protocols = append(r.Join.Protocols, p)
	}
	return r
}

func (d *Digester) sync(req *kmsg.SyncGroupRequest) history.Request {
	r := member(req.MemberID, req.InstanceID, req.Generation)
	for _, a := range req.GroupAssignment {
		r.Assignments = append(r.Assignments, history.Assignment{Member: a.MemberID, Partitions: d.assignment(req, a.MemberAssignment)})
	}
	return r
}

// assignment is nil for bytes that are not of the consumer protocol.
func (d *Digester) assignment(req *kmsg.SyncGroupRequest, encoded []byte) history.Partitions {
	_, opaque := d.opaque.Load(req.Group)
	if req.ProtocolType != nil {
		opaque = *req.ProtocolType != consumerproto.ProtocolType
	}
	decoded, err := consumerproto.Assignment(encoded)
	if opaque || err != nil {
		return nil
	}
	assigned := make(history.Partitions, len(decoded.Topics))
	for i, t := range decoded.Topics {
		assigned[i] = history.TopicPartitions{Topic: t.Topic, Indexes: t.Partitions}
	}
	return assigned
}

func leave(req *kmsg.LeaveGroupRequest) (r history.Request) {
	if req.Version < 3 {
		r.Leaving = []history.Member{{ID: req.MemberID}}
	}
	for _, m := range req.Members {
		r.Leaving = append(r.Leaving, history.Member{ID: m.MemberID, Instance: text(m.InstanceID), Reason: text(m.Reason)})
	}
	return r
}

func (d *Digester) metadata(req *kmsg.MetadataRequest) (r history.Request) {
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		return r
	}
	r.Topics = make([]string, len(req.Topics))
	for i, t := range req.Topics {
		r.Topics[i] = d.topic(text(t.Topic), t.TopicID).name
	}
	slices.Sort(r.Topics) // so that equal lookups fold
	return r
}
