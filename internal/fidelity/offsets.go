package fidelity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// commitTopics reads the words TOPIC:PARTITION@OFFSET that remain in a step.
func (p *player) commitTopics(a *args) []kmsg.OffsetCommitRequestTopic {
	metadata := a.nullable("metadata", nil)
	if a.has("repeat") && metadata != nil {
		metadata = new(strings.Repeat(*metadata, int(a.number("repeat", 1))))
	}
	leaderEpoch := a.number("leader-epoch", -1)
	var topics []kmsg.OffsetCommitRequestTopic
	for _, word := range a.rest() {
		topic, rest, _ := strings.Cut(word, ":")
		partition, offset, _ := strings.Cut(rest, "@")
		if len(topics) == 0 || topics[len(topics)-1].Topic != p.qualify(topic) {
			topics = append(topics, kmsg.OffsetCommitRequestTopic{Topic: p.qualify(topic), TopicID: p.topicID(topic)})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, kmsg.OffsetCommitRequestTopicPartition{
			Partition: a.parseNumber(partition), Offset: int64(a.parseNumber(offset)), LeaderEpoch: leaderEpoch, Metadata: metadata,
		})
	}
	return topics
}

// results holds one text for each partition of a reply, whose order is free.
type results []string

func (r *results) add(topic string, partition int32, text string) {
	*r = append(*r, fmt.Sprintf("%s:%d=%s", topic, partition, text))
}

func (r results) String() string { return words(slices.Sorted(slices.Values(r))...) }

func (p *player) commit(a *args) error {
	m := p.member(a)
	who := p.identity(m, a, "epoch")
	req := &kmsg.OffsetCommitRequest{
		Group: who.group, Generation: who.epoch, MemberID: who.id, InstanceID: who.instance,
		RetentionTimeMillis: int64(a.millis("retention", -1)), Topics: p.commitTopics(a),
	}
	return tell(p, m.name, m.group, a, req, func(r *kmsg.OffsetCommitResponse) {
		var out results
		for _, t := range r.Topics {
			for _, part := range t.Partitions {
				out.add(p.showTopic(t.Topic, t.TopicID), part.Partition, showCode(part.ErrorCode))
			}
		}
		p.say(out.String())
	})
}

// fetch asks for the partitions that follow, or for all if none do.
func (p *player) fetch(a *args) error {
	m := p.member(a)
	who := p.identity(m, a, "epoch")
	req := &kmsg.OffsetFetchRequest{Group: who.group, RequireStable: a.flag("stable")}
	set := a.parsePartitions(strings.Join(a.rest("null"), "+"))
	req.Topics = perTopic(set, func(topic string, numbers []int32) kmsg.OffsetFetchRequestTopic {
		return kmsg.OffsetFetchRequestTopic{Topic: p.qualify(topic), Partitions: numbers}
	})
	group := kmsg.OffsetFetchRequestGroup{MemberEpoch: who.epoch}
	group.Topics = perTopic(set, func(topic string, numbers []int32) kmsg.OffsetFetchRequestGroupTopic {
		return kmsg.OffsetFetchRequestGroupTopic{Topic: p.qualify(topic), TopicID: p.topicID(topic), Partitions: numbers}
	})
	if who.id != "" || a.has("id") {
		group.MemberID = &who.id
	}
	for _, name := range append([]string{who.group}, p.qualifyAll(a.list("also", nil))...) {
		group.Group = name
		req.Groups = append(req.Groups, group)
	}
	return tell(p, m.name, m.group, a, req, p.sayFetch)
}

func (p *player) sayFetch(r *kmsg.OffsetFetchResponse) {
	if r.Version < 8 {
		var out results
		for _, t := range r.Topics {
			for _, part := range t.Partitions {
				out.add(p.short(t.Topic), part.Partition, showOffset(kmsg.OffsetFetchResponseGroupTopicPartition(part)))
			}
		}
		p.say(showCode(r.ErrorCode), out.String())
	}
	for _, g := range r.Groups {
		var out results
		for _, t := range g.Topics {
			for _, part := range t.Partitions {
				out.add(p.showTopic(t.Topic, t.TopicID), part.Partition, showOffset(part))
			}
		}
		p.say(showCode(g.ErrorCode), field("group", p.short(g.Group), mainGroup), out.String())
	}
}

func showOffset(o kmsg.OffsetFetchResponseGroupTopicPartition) string {
	metadata := "null"
	if o.Metadata != nil {
		metadata = *o.Metadata
	}
	if len(metadata) > 20 {
		metadata = fmt.Sprintf("<%d bytes>", len(metadata))
	}
	text := strconv.FormatInt(o.Offset, 10)
	if extra := words(field("error", showCode(o.ErrorCode), "ok"), field("leader-epoch", o.LeaderEpoch, -1), field("metadata", metadata, "")); extra != "" {
		text += "(" + extra + ")"
	}
	return text
}

func (p *player) deleteOffsets(a *args) error {
	req := &kmsg.OffsetDeleteRequest{Group: p.qualify(a.text("group", mainGroup))}
	req.Topics = perTopic(a.parsePartitions(a.next()), func(topic string, numbers []int32) kmsg.OffsetDeleteRequestTopic {
		return kmsg.OffsetDeleteRequestTopic{Topic: p.qualify(topic), Partitions: mapped(numbers, func(n int32) kmsg.OffsetDeleteRequestTopicPartition {
			return kmsg.OffsetDeleteRequestTopicPartition{Partition: n}
		})}
	})
	return tell(p, adminClient, mainGroup, a, req, func(r *kmsg.OffsetDeleteResponse) {
		var out results
		for _, t := range r.Topics {
			for _, part := range t.Partitions {
				out.add(p.short(t.Topic), part.Partition, showCode(part.ErrorCode))
			}
		}
		p.say(showCode(r.ErrorCode), out.String())
	})
}
