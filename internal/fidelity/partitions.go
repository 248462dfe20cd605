package fidelity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// partitions is keyed by a topic's short name and written "t:0,1+u:0", or "-" if empty.
type partitions map[string][]int32

func (a *args) parsePartitions(text string) partitions {
	if text == "null" {
		return nil
	}
	set := partitions{}
	if text == "-" {
		return set
	}
	for part := range strings.SplitSeq(text, "+") {
		topic, numbers, _ := strings.Cut(part, ":")
		set[topic] = mapped(strings.Split(numbers, ","), a.parseNumber)
	}
	return set
}

func (a *args) partitions(key string, usual partitions) partitions {
	if !a.has(key) {
		return usual
	}
	return a.parsePartitions(a.text(key, ""))
}

// perTopic builds a request's topic list, in name order. A nil set gives a nil list.
func perTopic[T any](set partitions, build func(topic string, numbers []int32) T) []T {
	if set == nil {
		return nil
	}
	return mapped(slices.Sorted(maps.Keys(set)), func(topic string) T { return build(topic, set[topic]) })
}

func (set partitions) String() string {
	return cmp.Or(strings.Join(perTopic(set, func(topic string, numbers []int32) string {
		texts := mapped(slices.Sorted(slices.Values(numbers)), func(n int32) string { return strconv.Itoa(int(n)) })
		return topic + ":" + strings.Join(texts, ",")
	}), "+"), "-")
}

func (set partitions) add(topic string, numbers []int32) {
	set[topic] = append(set[topic], numbers...)
}

// countOutside counts the partitions that are not in other.
func (set partitions) countOutside(other partitions) int {
	count := 0
	for topic, numbers := range set {
		for _, n := range numbers {
			if !slices.Contains(other[topic], n) {
				count++
			}
		}
	}
	return count
}

// showPartitions gives only a size, and the movement since before, if the layout is free.
func (p *player) showPartitions(set, before partitions) string {
	if !p.free["layout"] {
		return set.String()
	}
	return fmt.Sprintf("%d(+%d,-%d)", set.countOutside(nil), set.countOutside(before), before.countOutside(set))
}

func (p *player) encodeSubscription(m *member, a *args) []byte {
	if m.data != nil {
		return []byte(*m.data)
	}
	s := kmsg.NewConsumerMemberMetadata()
	s.Version = int16(a.number("format", 3))
	s.Topics = p.qualifyAll(m.topics)
	s.Rack = a.nullable("rack", nil)
	owned := a.partitions("owned", nil)
	if a.flag("ack") {
		owned = m.assigned
	}
	s.OwnedPartitions = perTopic(owned, func(topic string, numbers []int32) kmsg.ConsumerMemberMetadataOwnedPartition {
		return kmsg.ConsumerMemberMetadataOwnedPartition{Topic: p.qualify(topic), Partitions: numbers}
	})
	return s.AppendTo(nil)
}

func (p *player) showSubscription(data []byte) string {
	var s kmsg.ConsumerMemberMetadata
	if s.ReadFrom(data) != nil {
		return strconv.Quote(string(data))
	}
	owned := partitions{}
	for _, t := range s.OwnedPartitions {
		owned.add(p.short(t.Topic), t.Partitions)
	}
	return words(p.showTopics(s.Topics), field("owned", owned.String(), "-"), nullableField("rack", s.Rack), field("format", s.Version, 3))
}

func (p *player) showTopics(topics []string) string {
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(mapped(topics, p.short))), ","), "-")
}

// encodeAssignment takes text that names no partitions as opaque bytes.
func (p *player) encodeAssignment(text string, a *args) []byte {
	if text != "-" && !strings.Contains(text, ":") {
		return []byte(text)
	}
	s := kmsg.ConsumerMemberAssignment{Version: 3}
	if a.has("userdata") {
		s.UserData = []byte(a.text("userdata", ""))
	}
	s.Topics = perTopic(a.parsePartitions(text), func(topic string, numbers []int32) kmsg.ConsumerMemberAssignmentTopic {
		return kmsg.ConsumerMemberAssignmentTopic{Topic: p.qualify(topic), Partitions: numbers}
	})
	return s.AppendTo(nil)
}

// decodeAssignment returns the partitions in data, if it has any, and its text.
func (p *player) decodeAssignment(data []byte) (partitions, string) {
	var s kmsg.ConsumerMemberAssignment
	if s.ReadFrom(data) != nil {
		return nil, strconv.Quote(string(data))
	}
	set := partitions{}
	for _, t := range s.Topics {
		set.add(p.short(t.Topic), t.Partitions)
	}
	return set, words(set.String(), field("userdata", string(s.UserData), ""), field("format", s.Version, 3))
}
