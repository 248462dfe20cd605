package wire

import (
	"context"
	"errors"
	"io"
	"slices"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// maxLostReplies is low since a cluster that wants a login hangs up every time,
// while a broker that died is simply unreachable at the next try.
const maxLostReplies = 2

var errMoving = errors.New("a leader or coordinator is on the move")

// routeUpstream sees a request of the front's own through the loss of a broker,
// as a client library would. Records whose reply was lost may be written twice.
func (f *Front) routeUpstream(ctx context.Context, req kmsg.Request, recorded bool) (resp kmsg.Response, err error) {
	node, guessed := f.lastLeader(req)
	guessed = guessed && recorded // only then is a wrong guess noticed
	lost := 0
	err = f.persist(ctx, func(err error) bool {
		if isHangUp(err) {
			lost++
			return lost <= maxLostReplies && !changesTopics(req)
		}
		return errors.Is(err, errMoving) || errors.Is(err, errUnreachable) && node != bootstrapNode
	}, func() (err error) {
		if guessed {
			guessed = false
		} else if node, err = f.nodeFor(ctx, req); err != nil {
			node = bootstrapNode
			return err
		}
		if resp, err = f.send(ctx, node, req, recorded); err == nil && recorded && f.showsMove(req, resp) {
			return errMoving
		}
		return err
	})
	if errors.Is(err, errMoving) {
		return resp, nil // its code tells the caller
	}
	return resp, err
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// changesTopics is true of requests that would be refused the second time.
func changesTopics(req kmsg.Request) bool {
	return slices.Contains([]kmsg.Key{kmsg.CreateTopics, kmsg.CreatePartitions, kmsg.DeleteTopics}, kmsg.Key(req.Key()))
}

func (f *Front) showsMove(req kmsg.Request, resp kmsg.Response) bool {
	moving := func(code history.ErrorCode) bool {
		return code.Is(kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend,
			kerr.RequestTimedOut, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress)
	}
	for i, part := range f.digester.Request(nil, req) {
		reply := f.digester.Reply(req, resp, i, part.Group)
		if reply != nil && (moving(reply.Error) || slices.ContainsFunc(reply.Partitions, func(p history.PartitionData) bool { return moving(p.Error) })) {
			return true
		}
	}
	return false
}
