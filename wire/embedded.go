package wire

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/shape"
	"example.com/fakebroker/wire/internal/store"
	"example.com/fakebroker/wire/internal/versions"
)

// maxFetchBytes is Kafka's fetch.max.bytes, which kfake lacks.
const maxFetchBytes = 55 << 20

// embedded is the built-in back end: our coordinator for groups and offsets, kfake for the rest.
type embedded struct {
	front     *Front
	store     *store.Store
	groups    *groups
	txns      transactions
	trim      retention
	admission admission
	// topicsMu is held from a change to topics until the catalog and the
	// coordinator have it, and shared by those who could see it sooner.
	topicsMu  sync.RWMutex
	described descriptions
}

func newEmbedded(f *Front) (*embedded, error) {
	cfg := store.Config{Nodes: f.cfg.Brokers, Partitions: f.cfg.DefaultPartitions, RetentionBytes: f.cfg.RetentionBytes}
	for _, u := range f.cfg.Users {
		cfg.Users = append(cfg.Users, store.User(u))
	}
	s, err := store.New(cfg)
	if err != nil {
		return nil, err
	}
	b := &embedded{front: f, store: s, groups: newGroups(f), txns: transactions{staged: map[string]*stagedTxn{}, started: map[string]history.Txn{}}}
	b.admission.inspector.InBubble = inVirtualTime()
	return b, nil
}

func (b *embedded) nodes() []int32 {
	nodes := make([]int32, b.front.cfg.Brokers)
	for i := range nodes {
		nodes[i] = int32(i)
	}
	return nodes
}

func (b *embedded) highest(key kmsg.Key) int16 { return versions.Latest().Highest(key) }

func (b *embedded) close() {
	b.store.Close()
	b.groups.close()
	b.txns.close()
}

func (b *embedded) serve(x *exchange) error {
	switch req := x.req.(type) {
	case *kmsg.TxnOffsetCommitRequest:
		return b.stageOffsets(x, req)
	case *kmsg.EndTxnRequest:
		return b.endTransaction(x, req)
	case *kmsg.InitProducerIDRequest:
		if req.TransactionalID != nil {
			return b.initProducer(x, req)
		}
	}
	if _, _, ours := coordinator.Versions(x.key.Int16()); ours {
		return b.groups.serve(x)
	}
	x.applied()
	resp, err := b.reply(x)
	if err == nil {
		x.answer(resp)
	}
	return err
}

// reply works out the answer to a request that is not the coordinator's.
func (b *embedded) reply(x *exchange) (kmsg.Response, error) {
	switch req := x.req.(type) {
	case *kmsg.ProduceRequest:
		return b.produce(x, req)
	case *kmsg.FetchRequest:
		if req.MaxBytes > maxFetchBytes {
			req.MaxBytes, x.request = maxFetchBytes, nil
		}
	case *kmsg.OffsetForLeaderEpochRequest:
		return b.epochEnds(x, req)
	case *kmsg.AddOffsetsToTxnRequest:
		return b.extendTransaction(x, req.TransactionalID, req.ProducerID, req.ProducerEpoch)
	case *kmsg.AddPartitionsToTxnRequest:
		return b.extendTransaction(x, req.TransactionalID, req.ProducerID, req.ProducerEpoch)
	case *kmsg.ApiVersionsRequest:
		return b.front.versions.Answer(req, store.ClusterID, x.node), nil
	case *kmsg.FindCoordinatorRequest:
		return b.findCoordinator(req)
	case *kmsg.MetadataRequest:
		return b.metadata(req)
	case *kmsg.CreateTopicsRequest, *kmsg.CreatePartitionsRequest, *kmsg.DeleteTopicsRequest:
		return b.changeTopics(x)
	case *kmsg.ElectLeadersRequest, *kmsg.AlterPartitionAssignmentsRequest:
		defer b.lockTopics()()
	case *kmsg.DescribeConfigsRequest:
		return b.describeConfigs(x, req)
	case *kmsg.IncrementalAlterConfigsRequest:
		return b.alterConfigs(x, req)
	case *kmsg.ListConfigResourcesRequest:
		return b.listConfigResources(x, req)
	case *kmsg.SASLHandshakeRequest:
		return b.handshake(x, req)
	case *kmsg.SASLAuthenticateRequest:
		return b.authenticate(x, req), nil
	}
	resp, err := b.forward(x, x.node)
	b.recordChanges(resp)
	return resp, err
}

func (b *embedded) recordChanges(resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.DeleteRecordsResponse:
		b.front.recordLogStarts(resp)
	case *kmsg.ElectLeadersResponse:
		for _, p := range shape.Partitions(resp) {
			elected := history.Partition{Topic: p.Topic, Index: p.Index}
			if leader, err := b.leader(elected); err == nil {
				b.front.recordLeader(elected, leader)
			}
		}
	}
}

// forward passes the request to kfake.
func (b *embedded) forward(x *exchange, node int32) (kmsg.Response, error) {
	link, err := b.store.Borrow(node)
	if err != nil {
		return nil, err
	}
	resp, err := x.relay(link)
	b.store.Return(node, link, len(x.reply), err)
	x.edited = mend(resp) || x.edited
	return resp, err
}

// forwardEdited passes on a request that was changed, or whose reply will be.
func (b *embedded) forwardEdited(x *exchange, node int32) (kmsg.Response, error) {
	x.request, x.edited = nil, true
	return b.forward(x, node)
}

func (b *embedded) produce(x *exchange, req *kmsg.ProduceRequest) (kmsg.Response, error) {
	if req.Acks == 0 {
		// Links are shared, so only kfake's answer keeps this client's writes in order.
		req.Acks, x.request = 1, nil
		defer func() { req.Acks = 0 }()
	}
	refused := b.admit(x, req)
	resp, err := b.forward(x, x.node)
	if err == nil && refused != nil {
		b.explainRefusals(resp.(*kmsg.ProduceResponse), refused)
	}
	if err == nil && b.front.cfg.RetentionBytes > 0 {
		err = b.retain(req)
	}
	return resp, err
}

// findCoordinator names nodes. Their addresses are filled in on the way out.
func (b *embedded) findCoordinator(req *kmsg.FindCoordinatorRequest) (resp *kmsg.FindCoordinatorResponse, err error) {
	resp = req.ResponseKind().(*kmsg.FindCoordinatorResponse)
	keys := req.CoordinatorKeys
	if req.Version < 4 {
		keys = []string{req.CoordinatorKey}
	}
	for _, key := range keys {
		found := kmsg.FindCoordinatorResponseCoordinator{Key: key}
		switch req.CoordinatorType {
		case groupKey:
			err = b.groups.read(func(c *coordinator.Coordinator) { found.NodeID = c.NodeFor(key) })
		case transactionKey:
			found.NodeID, err = b.store.CoordinatorFor(key)
		default:
			found.NodeID, found.Port, found.ErrorCode = -1, -1, kerr.InvalidRequest.Code
		}
		if err != nil {
			return nil, err
		}
		if req.Version < 4 {
			resp.NodeID, resp.Port, resp.ErrorCode = found.NodeID, found.Port, found.ErrorCode
		} else {
			resp.Coordinators = append(resp.Coordinators, found)
		}
	}
	return resp, nil
}
