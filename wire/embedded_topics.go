package wire

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/shape"
)

const maxTopicName = 249

var legalTopic = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// checkTopicName applies Kafka's rule, which kfake lacks.
func checkTopicName(name string) *brokerError {
	if len(name) > maxTopicName || name == "." || name == ".." || !legalTopic.MatchString(name) {
		return &brokerError{kerr.InvalidTopicException, fmt.Sprintf("a topic name is 1 to %d ASCII letters, digits, '.', '_' and '-', and not just one or two dots", maxTopicName)}
	}
	return nil
}

// room counts the partitions that one request adds against [MaxPartitions].
type room int

func (b *embedded) room() room { return room(MaxPartitions - b.front.topics.Partitions()) }

func (r *room) take(partitions int) *brokerError {
	if partitions > int(*r) {
		return &brokerError{kerr.PolicyViolation, fmt.Sprintf("%d more partitions would pass the limit of %d in all topics", partitions, MaxPartitions)}
	}
	*r -= room(partitions)
	return nil
}

// changeTopics serves CreateTopics, CreatePartitions and DeleteTopics on any node, as a KRaft broker does.
func (b *embedded) changeTopics(x *exchange) (kmsg.Response, error) {
	b.topicsMu.Lock()
	defer b.topicsMu.Unlock()
	addRefusals := b.screen(x.req)
	resp, err := b.forwardEdited(x, b.store.Controller())
	if err != nil {
		return nil, err
	}
	addRefusals(resp)
	var names []string
	for _, p := range shape.Partitions(x.req) {
		name, _ := b.front.topics.Resolve(p.Topic, p.TopicID)
		names = append(names, name)
	}
	return resp, b.refresh(names)
}

// screen takes out of a request the topics that Kafka would refuse and kfake would not.
func (b *embedded) screen(req kmsg.Request) (addRefusals func(kmsg.Response)) {
	left := b.room()
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		var refused []kmsg.CreateTopicsResponseTopic
		req.Topics = slices.DeleteFunc(req.Topics, func(t kmsg.CreateTopicsRequestTopic) bool {
			why := b.checkNewTopic(&t, &left)
			if why != nil {
				answer := kmsg.NewCreateTopicsResponseTopic()
				answer.Topic, answer.ErrorCode, answer.ErrorMessage = t.Topic, why.code.Code, &why.message
				refused = append(refused, answer)
			}
			return why != nil
		})
		return func(resp kmsg.Response) {
			created := resp.(*kmsg.CreateTopicsResponse)
			created.Topics = append(created.Topics, refused...)
		}
	case *kmsg.CreatePartitionsRequest:
		var refused []kmsg.CreatePartitionsResponseTopic
		req.Topics = slices.DeleteFunc(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) bool {
			why := b.checkGrowth(&t, &left)
			if why != nil {
				refused = append(refused, kmsg.CreatePartitionsResponseTopic{Topic: t.Topic, ErrorCode: why.code.Code, ErrorMessage: &why.message})
			}
			return why != nil
		})
		return func(resp kmsg.Response) {
			grown := resp.(*kmsg.CreatePartitionsResponse)
			grown.Topics = append(grown.Topics, refused...)
		}
	}
	return func(kmsg.Response) {}
}

func (b *embedded) checkNewTopic(t *kmsg.CreateTopicsRequestTopic, left *room) *brokerError {
	switch {
	case t.NumPartitions == 0 || t.NumPartitions < -1:
		return &brokerError{kerr.InvalidPartitions, fmt.Sprintf("a topic needs at least 1 partition, not %d", t.NumPartitions)}
	case t.ReplicationFactor == 0 || t.ReplicationFactor < -1:
		return &brokerError{kerr.InvalidReplicationFactor, fmt.Sprintf("a topic needs at least 1 replica, not %d", t.ReplicationFactor)}
	}
	if why := checkTopicName(t.Topic); why != nil {
		return why
	}
	return left.take(cmp.Or(len(t.ReplicaAssignment), int(max(t.NumPartitions, 0)), int(b.front.cfg.DefaultPartitions)))
}

func (b *embedded) checkGrowth(t *kmsg.CreatePartitionsRequestTopic, left *room) *brokerError {
	switch known, exists := b.front.topics.Get(t.Topic); {
	case !exists:
		return nil
	case t.Count <= known.Partitions:
		return &brokerError{kerr.InvalidPartitions, fmt.Sprintf("the topic has %d partitions, and can only grow", known.Partitions)}
	default:
		return left.take(int(t.Count - known.Partitions))
	}
}

// refresh tells the catalog, the history and the coordinator what became of the
// named topics. kfake has no hook for that. It is called under topicsMu.
func (b *embedded) refresh(names []string) error {
	for _, name := range names {
		delete(b.described.topics, name)
		var id [16]byte
		var partitions int32
		known, existed := b.front.topics.Get(name)
		err := b.store.Do(func(c *kfake.Cluster) error {
			info := c.TopicInfo(name)
			if info == nil {
				return nil
			}
			id, partitions = info.TopicID, int32(len(c.PartitionInfos(name)))
			return b.placeLeaders(c, name, known.Partitions, partitions)
		})
		if err != nil {
			return err
		}
		if partitions == known.Partitions {
			continue
		}
		err = b.groups.do(func(now time.Time) error {
			if partitions == 0 {
				b.front.forgetTopic(known)
				b.groups.emit(b.groups.core.DeleteTopic(now, name))
				return nil
			}
			kind := history.TopicCreated
			if existed {
				kind = history.TopicGrown
			}
			b.front.learnTopic(name, id, partitions, kind)
			b.groups.emit(b.groups.core.SetTopic(now, coordinator.Topic{Name: name, ID: id, Partitions: partitions}))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// placeLeaders deals new partitions out in turn, where kfake would choose at random.
func (b *embedded) placeLeaders(c *kfake.Cluster, topic string, from, to int32) (err error) {
	brokers := int32(b.front.cfg.Brokers)
	for p := from; p < to && brokers > 1 && err == nil; p++ {
		err = c.MoveTopicPartition(topic, p, p%brokers)
	}
	return err
}

func (b *embedded) moveLeader(p history.Partition) error {
	defer b.lockTopics()()
	if err := b.front.checkPartition(p); err != nil {
		return err
	}
	return b.store.Do(func(c *kfake.Cluster) error {
		next := (c.LeaderFor(p.Topic, p.Index) + 1) % int32(b.front.cfg.Brokers)
		b.front.recordLeader(p, next)
		return c.MoveTopicPartition(p.Topic, p.Index, next)
	})
}

func (b *embedded) leader(p history.Partition) (node int32, err error) {
	if err := b.front.checkPartition(p); err != nil {
		return 0, err
	}
	err = b.store.Do(func(c *kfake.Cluster) error {
		node = c.LeaderFor(p.Topic, p.Index)
		return nil
	})
	return node, err
}
