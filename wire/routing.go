package wire

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/shape"
)

// nodeFor picks the broker for a request of the test's own. For a partition that
// has no leader it picks any, which will say what is wrong.
func (f *Front) nodeFor(ctx context.Context, req kmsg.Request) (int32, error) {
	anyNode := f.backend.nodes()[0]
	if f.embedded != nil && f.cfg.Brokers == 1 {
		return anyNode, nil
	}
	switch req.(type) {
	case *kmsg.ProduceRequest, *kmsg.FetchRequest, *kmsg.ListOffsetsRequest, *kmsg.DeleteRecordsRequest, *kmsg.OffsetForLeaderEpochRequest:
		if named := shape.Partitions(req); len(named) > 0 {
			name, _ := f.topics.Resolve(named[0].Topic, named[0].TopicID)
			if leader, err := f.leader(ctx, history.Partition{Topic: name, Index: named[0].Index}); err == nil && leader >= 0 {
				return leader, nil
			}
		}
	case *kmsg.CreateTopicsRequest, *kmsg.CreatePartitionsRequest, *kmsg.DeleteTopicsRequest:
		if f.embedded == nil {
			cluster, err := f.describeCluster(ctx)
			if err != nil {
				return 0, err
			}
			return cluster.ControllerID, nil
		}
	case *kmsg.FindCoordinatorRequest:
	default:
		if groups := shape.Groups(req); len(groups) > 0 && req.Key() != kmsg.AddOffsetsToTxn.Int16() {
			return f.coordinatorOf(ctx, groupKey, groups[0])
		}
		if id := shape.Transaction(req); id != "" {
			return f.coordinatorOf(ctx, transactionKey, id)
		}
	}
	return anyNode, nil
}

// The kinds of key in FindCoordinator.
const groupKey, transactionKey = 0, 1

func (f *Front) coordinatorOf(ctx context.Context, kind int8, key string) (node int32, err error) {
	err = f.persist(ctx, kerr.IsRetriable, func() error {
		found, err := ask[*kmsg.FindCoordinatorResponse](ctx, f, &kmsg.FindCoordinatorRequest{CoordinatorType: kind, CoordinatorKey: key})
		if err != nil {
			return err
		}
		node = found.NodeID
		return kerr.ErrorForCode(found.ErrorCode)
	})
	return node, err
}

func (f *Front) describeCluster(ctx context.Context) (*kmsg.MetadataResponse, error) {
	return ask[*kmsg.MetadataResponse](ctx, f, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
}

// persist tries again, for a while, as long as the error is one to wait out.
func (f *Front) persist(ctx context.Context, passing func(error) bool, try func() error) error {
	const longestPause = 200 * time.Millisecond
	giveUp := time.Now().Add(adminTimeoutMillis * time.Millisecond)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !passing(err) || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-f.ctx.Done():
			return ErrClosed
		}
	}
}

// isTransient is true of a leader or a coordinator on the move, but not of a topic that does not exist.
func isTransient(err error) bool {
	if _, definite := errors.AsType[*brokerError](err); definite {
		return false
	}
	return kerr.IsRetriable(err) || errors.Is(err, errUnreachable) || isHangUp(err)
}
