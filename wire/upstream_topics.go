package wire

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

const (
	// propagation is how long a real broker may go on giving metadata that is out of date.
	propagation = 5 * time.Second
	// worstLag is the same for one that is overloaded, and has never shown a new topic.
	worstLag = 2 * time.Minute
)

// upstreamTopics tells news about topics from the stale answer of a broker that lags.
type upstreamTopics struct {
	changed map[string]time.Time // when each name last came or went
	leaders map[history.Partition]int32
	shownBy map[string][]string // the addresses of the brokers that have listed each topic
}

func (u *upstream) learnTopics(broker string, req kmsg.Request, resp kmsg.Response) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.topics.changed == nil {
		u.topics = upstreamTopics{map[string]time.Time{}, map[history.Partition]int32{}, map[string][]string{}}
	}
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for i := range resp.Topics {
			u.sawMetadata(broker, &resp.Topics[i])
		}
	case *kmsg.CreateTopicsResponse:
		for _, t := range resp.Topics {
			if t.ErrorCode == 0 && t.NumPartitions > 0 && !req.(*kmsg.CreateTopicsRequest).ValidateOnly {
				u.saw(t.Topic, t.TopicID, t.NumPartitions, history.TopicCreated)
			}
		}
	case *kmsg.CreatePartitionsResponse:
		asked, accepted := req.(*kmsg.CreatePartitionsRequest), map[string]bool{}
		for _, t := range resp.Topics {
			accepted[t.Topic] = t.ErrorCode == 0 && !asked.ValidateOnly
		}
		for _, t := range asked.Topics {
			if accepted[t.Topic] {
				u.saw(t.Topic, [16]byte{}, t.Count, history.TopicFound)
			}
		}
	case *kmsg.DeleteTopicsResponse:
		for _, t := range resp.Topics {
			if name, _ := u.front.topics.Resolve(text(t.Topic), t.TopicID); t.ErrorCode == 0 {
				u.sawGone(name)
			}
		}
	}
}

func (u *upstream) sawMetadata(broker string, t *kmsg.MetadataResponseTopic) {
	name := text(t.Topic)
	known, exists := u.front.topics.Get(name)
	_, seenAs := u.front.topics.Resolve("", t.TopicID)
	age := time.Since(u.topics.changed[name])
	settled := age > propagation
	switch {
	case t.ErrorCode == kerr.UnknownTopicOrPartition.Code && settled && (age > worstLag || slices.Contains(u.topics.shownBy[name], broker)):
		u.sawGone(name)
	case t.ErrorCode != 0 || len(t.Partitions) == 0:
	case seenAs != 0 && seenAs != known.Incarnation: // the id of a topic that was deleted
	case exists || settled || t.TopicID != [16]byte{}:
		u.saw(name, t.TopicID, int32(len(t.Partitions)), history.TopicFound)
		if !slices.Contains(u.topics.shownBy[name], broker) {
			u.topics.shownBy[name] = append(u.topics.shownBy[name], broker)
		}
		for _, p := range t.Partitions {
			at := history.Partition{Topic: name, Index: p.Partition}
			if last, seen := u.topics.leaders[at]; seen && last != p.Leader || !seen && p.Leader < 0 {
				u.front.recordLeader(at, p.Leader)
			}
			u.topics.leaders[at] = p.Leader
		}
	}
}

// saw takes note of a topic that exists. Its id may be zero, for unknown.
func (u *upstream) saw(name string, id [16]byte, partitions int32, ifNew history.TopicChangeKind) {
	var noID [16]byte
	known, exists := u.front.topics.Get(name)
	if id == noID {
		id = known.ID
	}
	switch {
	case !exists || known.ID != noID && known.ID != id:
		u.sawGone(name)
		u.topics.changed[name] = time.Now()
		u.front.learnTopic(name, id, partitions, ifNew)
	case partitions > known.Partitions:
		u.front.learnTopic(name, id, partitions, history.TopicGrown)
	case known.ID != id:
		u.front.topics.Put(name, id, known.Partitions)
	}
}

func (u *upstream) sawGone(name string) {
	if known, exists := u.front.topics.Get(name); exists {
		u.topics.changed[name] = time.Now()
		delete(u.topics.shownBy, name)
		for index := range known.Partitions {
			delete(u.topics.leaders, history.Partition{Topic: name, Index: index})
		}
		u.front.forgetTopic(known)
	}
}

// learnAssignedTopics looks up ids that a member is given before anyone has asked for their names.
// If that fails, as it does on a cluster that wants a login, the history has the ids in their stead.
func (u *upstream) learnAssignedTopics(resp *kmsg.ConsumerGroupHeartbeatResponse) {
	if resp.Assignment == nil {
		return
	}
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = false
	for _, t := range resp.Assignment.Topics {
		if _, incarnation := u.front.topics.Resolve("", t.TopicID); incarnation == 0 {
			req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{TopicID: t.TopicID})
		}
	}
	if len(req.Topics) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(u.front.ctx, propagation)
	defer cancel()
	if _, err := ask[*kmsg.MetadataResponse](ctx, u.front, req); err != nil {
		u.front.cfg.Logger.Warn("cannot look up the names of assigned topics", "reason", err)
	}
}
