package faults

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// In these functions an empty client means every client, and no APIs means all.

func onRequests(client string, apis []history.API, effect Effect) Fault {
	return Fault{Match: Match{Client: client, APIs: apis}, Effect: effect}
}

func onStep(client string, step Step, effect Effect) Fault {
	return Fault{Match: Match{Client: client, Step: step}, Effect: effect}
}

// DropHeartbeats keeps a client's heartbeats from the coordinator, in either
// protocol, so that its session times out while it goes on running.
func DropHeartbeats(client string) Fault { return onStep(client, Heartbeating, Effect{Stall: true}) }

// DelayPolls makes each of a client's fetches slow by d.
func DelayPolls(client string, d time.Duration) Fault { return Delay(client, d, history.APIFetch) }

// DelayRejoin makes a client slow by d to rejoin, or to acknowledge a revocation.
func DelayRejoin(client string, d time.Duration) Fault {
	return onStep(client, Releasing, Effect{Delay: Duration(d)})
}

// StopPolling makes a client look like an application that has stopped polling:
// plain heartbeats go on, but nothing is fetched and no rebalance is answered.
func StopPolling(client string) Fault { return onStep(client, Polling, Effect{Hold: true}) }

// Delay keeps requests waiting for d before they take effect.
func Delay(client string, d time.Duration, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Delay: Duration(d)})
}

// Hold keeps requests waiting until the fault is released or ends.
func Hold(client string, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Hold: true})
}

// Stall silences the connections that carry such requests.
func Stall(client string, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Stall: true})
}

// Close hangs up on requests before they take effect.
func Close(client string, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Close: true})
}

// LoseReply applies requests, then hangs up without answering.
func LoseReply(client string, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{LoseReply: true})
}

// Fail answers requests with an error. Narrow it with [Fault.OnPartition] to
// fail one partition and serve the rest.
func Fail(client string, err *kerr.Error, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Error: history.ErrorCode(err.Code)})
}

// Omit leaves a partition out of replies.
func Omit(client, topic string, partition int32, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Omit: true}).OnPartition(topic, partition)
}

// Do runs a function on requests; see [Effect.Func].
func Do(client string, do func(kmsg.Request, kmsg.Response) kmsg.Response, apis ...history.API) Fault {
	return onRequests(client, apis, Effect{Func: do})
}

// Isolate cuts a client off from every broker until the fault ends.
func Isolate(client string) Fault { return onRequests(client, nil, Effect{Isolate: &Target{}}) }

// Expire removes a client from its groups now, as a session timeout would later.
func Expire(client string) Fault { return onRequests(client, nil, Effect{Expire: &Target{}}) }

// Fence makes a client's generation or epoch stale.
func Fence(client string) Fault { return onRequests(client, nil, Effect{Fence: &Target{}}) }

// Rebalance makes a group rebalance.
func Rebalance(group string) Fault { return Fault{Effect: Effect{Rebalance: &Target{Group: group}}} }

// MoveCoordinator fails a group over to a coordinator that takes this long to load.
func MoveCoordinator(group string, loading time.Duration) Fault {
	return Fault{Effect: Effect{MoveCoordinator: &CoordinatorMove{group, Duration(loading)}}}
}

// RestartBroker takes a broker down for a time.
func RestartBroker(broker int32, down time.Duration) Fault {
	return Fault{Effect: Effect{RestartBroker: &Restart{Broker: broker, Down: Duration(down)}}}
}

// AddPartitions grows a topic by n partitions.
func AddPartitions(topic string, n int32) Fault {
	return Fault{Effect: Effect{AddPartitions: &TopicSize{topic, n}}}
}

// CreateTopic creates a topic. Tie it to a request with [Fault.At].
func CreateTopic(topic string, partitions int32) Fault {
	return Fault{Effect: Effect{CreateTopic: &TopicSize{topic, partitions}}}
}

// DeleteTopic deletes a topic, with its committed offsets.
func DeleteTopic(topic string) Fault { return Fault{Effect: Effect{DeleteTopic: topic}} }

// RecreateTopic replaces a topic with an empty one of the same name and size.
func RecreateTopic(topic string) Fault {
	return Fault{Effect: Effect{RecreateTopic: &TopicSize{Topic: topic}}}
}

// MoveLeader hands a partition to the next broker.
func MoveLeader(topic string, partition int32) Fault {
	return Fault{Effect: Effect{MoveLeader: &history.Partition{Topic: topic, Index: partition}}}
}

// Leaderless leaves a partition without a leader until the fault ends.
func Leaderless(topic string, partition int32) Fault {
	return Fault{Effect: Effect{Leaderless: &history.Partition{Topic: topic, Index: partition}}}
}

// AdvanceLogStart deletes a partition's records below offset; -1 means all.
func AdvanceLogStart(topic string, partition int32, offset int64) Fault {
	return Fault{Effect: Effect{AdvanceLogStart: &LogStart{topic, partition, offset}}}
}
