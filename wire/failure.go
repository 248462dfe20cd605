package wire

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/frame"
	"example.com/fakebroker/wire/internal/shape"
)

// A failure puts an error into part of a reply.
type failure func(kmsg.Response)

// fail answers with an error: for what the match picks out of the request if it can, or else for all of it.
func (x *exchange) fail(match *faults.Match, code int16) {
	switch group := match.Group; {
	case x.failsByPartition(match, code):
		x.failPartitions(match, code)
	case len(x.parts) > 1 && group != "":
		if req, ok := x.req.(*kmsg.DeleteGroupsRequest); ok {
			req.Groups, x.request = slices.DeleteFunc(req.Groups, func(g string) bool { return g == group }), nil
		}
		x.addFailure(func(resp kmsg.Response) { shape.FailGroup(resp, group, code) })
	default:
		// Other faults and the back end may have taken partitions out of x.req.
		asked, _ := frame.ParseRequest(x.original) // it has been parsed before
		x.answer(shape.Refuse(asked, code))
	}
}

// failsByPartition is true of every Fetch and Metadata unless the code belongs to
// the top: the back end must see them, to keep the session and to list the brokers.
func (x *exchange) failsByPartition(match *faults.Match, code int16) bool {
	switch x.key {
	case kmsg.Fetch:
		return !shape.IsSessionError(code) || x.req.GetVersion() < 7
	case kmsg.Metadata:
		return code != kerr.RebootstrapRequired.Code
	}
	return match.Topic != "" && shape.ListsTopics(x.req.ResponseKind())
}

func (x *exchange) failPartitions(match *faults.Match, code int16) {
	covers := x.covers(match)
	failed := x.askedAbout(covers)
	x.withhold(covers)
	x.addFailure(func(resp kmsg.Response) {
		for _, p := range shape.Partitions(resp) {
			if covers(p) {
				if x.key == kmsg.Metadata && match.Partition == nil {
					p.Index = shape.WholeTopic
				}
				failed = append(failed, p)
			}
		}
		shape.Fail(resp, failed, code)
	})
}

// withhold keeps partitions that are going to fail from the back end.
func (x *exchange) withhold(failing func(shape.Partition) bool) {
	switch req := x.req.(type) {
	case *kmsg.MetadataRequest, *kmsg.DescribeTopicPartitionsRequest:
	case *kmsg.FetchRequest:
		// The session must keep them, and Kafka does not sit on an error.
		req.MaxWaitMillis, x.request = 0, nil
	default:
		shape.Remove(req, failing)
		x.request = nil
	}
}

// askedAbout lists the covered partitions that the request names, or has left in its fetch session.
func (x *exchange) askedAbout(covers func(shape.Partition) bool) []shape.Partition {
	if x.key == kmsg.Metadata {
		return nil // it names only topics, and its reply always repeats them
	}
	asked := shape.Partitions(x.req)
	if x.key == kmsg.Fetch {
		asked = slices.AppendSeq(asked, maps.Keys(x.session.partitions))
	}
	return slices.DeleteFunc(asked, func(p shape.Partition) bool { return !covers(p) })
}

func (x *exchange) covers(match *faults.Match) func(shape.Partition) bool {
	return func(p shape.Partition) bool {
		name, _ := x.front.topics.Resolve(p.Topic, p.TopicID)
		return match.Covers(history.Partition{Topic: name, Index: p.Index}) && (p.Group == "" || match.Group == "" || p.Group == match.Group)
	}
}

// addFailure changes the reply now or, if there is none yet, once there is.
func (x *exchange) addFailure(change failure) {
	x.failures = append(x.failures, change)
	x.applyFailures()
}

func (x *exchange) applyFailures() {
	if len(x.failures) == 0 || x.resp == nil {
		return
	}
	resp := x.copyOf(x.resp)
	for _, change := range x.failures {
		change(resp)
	}
	x.failures = nil
	x.answer(resp)
}

func (x *exchange) omit(match *faults.Match) {
	x.addFailure(func(resp kmsg.Response) { shape.Remove(resp, x.covers(match)) })
}
