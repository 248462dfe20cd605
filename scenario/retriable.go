package scenario

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// RetriableErrors returns the errors with which Kafka may refuse any request of
// this API, at any version, and change nothing. Those that mean that a member is
// gone or stale are not among them: to cause one, expire or fence the member.
func RetriableErrors(api history.API) []*kerr.Error {
	moved := []*kerr.Error{kerr.NotCoordinator, kerr.CoordinatorNotAvailable}
	switch api {
	case history.APIFindCoordinator:
		return []*kerr.Error{kerr.CoordinatorNotAvailable}
	case history.APIHeartbeat:
		return moved // A loading coordinator lets heartbeats pass.
	case history.APIJoinGroup, history.APISyncGroup, history.APILeaveGroup, history.APIConsumerGroupHeartbeat,
		history.APIOffsetCommit, history.APITxnOffsetCommit, history.APIOffsetFetch:
		return append(moved, kerr.CoordinatorLoadInProgress)
	case history.APIFetch, history.APIListOffsets:
		return []*kerr.Error{kerr.NotLeaderForPartition, kerr.UnknownTopicOrPartition}
	}
	return nil
}

// failure puts the errors of a log where Kafka does, on its partitions.
func failure(client, topic string, api history.API, err *kerr.Error) faults.Fault {
	f := faults.Fail(client, err, api)
	if api == history.APIFetch || api == history.APIListOffsets {
		return f.OnTopic(topic)
	}
	return f
}
