// Package shape reads and edits the parts that Kafka's messages have in
// common: groups, topics, partitions and error codes. kmsg names those fields
// alike in every API, so one walk by reflection serves them all. That is slow,
// and meant only for requests that a fault is about.
package shape

import (
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Message is a kmsg request or response.
type Message interface {
	Key() int16
	GetVersion() int16
}

// WholeTopic is the Index of a Partition that stands for a topic named with no partitions.
const WholeTopic = -1

// Partition is a partition as a message names it: by Topic or by TopicID.
type Partition struct {
	Group   string // only in an OffsetFetch, which may be about several
	Topic   string
	TopicID [16]byte
	Index   int32
}

// Groups lists the groups that a request is about.
func Groups(req kmsg.Request) []string {
	switch req := req.(type) {
	case *kmsg.FindCoordinatorRequest:
		if req.CoordinatorType != 0 {
			return nil
		}
		if req.Version < 4 {
			return []string{req.CoordinatorKey}
		}
		return req.CoordinatorKeys
	case *kmsg.OffsetFetchRequest:
		if req.Version >= 8 {
			groups := make([]string, len(req.Groups))
			for i, g := range req.Groups {
				groups[i] = g.Group
			}
			return groups
		}
	}
	v := reflect.ValueOf(req).Elem()
	if group := v.FieldByName("Group"); group.IsValid() {
		return []string{group.String()}
	}
	return get[[]string](v, "Groups")
}

// Transaction returns the transactional id of a request to a transaction coordinator, if it is one.
func Transaction(req kmsg.Request) string {
	v := reflect.ValueOf(req).Elem()
	if ids := get[[]string](v, "TransactionalIDs"); len(ids) > 0 {
		return ids[0]
	}
	return get[string](v, "TransactionalID")
}

// Partitions lists the partitions that a message names.
func Partitions(m Message) []Partition {
	var all []Partition
	for _, list := range topicLists(m) {
		for _, topic := range list.topics.Seq2() {
			all = append(all, list.partitions(topic)...)
		}
	}
	return all
}

// ListsTopics reports whether a message has a place for topics.
func ListsTopics(m Message) bool {
	return reflect.ValueOf(m).Elem().FieldByName("Topics").IsValid()
}

// Remove takes the matching partitions out of a message, and any topic that this leaves empty.
func Remove(m Message, match func(Partition) bool) {
	for _, list := range topicLists(m) {
		filter(list.topics, func(_ int, topic reflect.Value) bool {
			named, partitions := list.partitions(topic), partitionsOf(topic)
			if named[0].Index == WholeTopic {
				return !match(named[0])
			}
			filter(partitions, func(i int, _ reflect.Value) bool { return !match(named[i]) })
			return partitions.Len() > 0
		})
	}
}

// Fail makes a response give the error code, and nothing else, for the
// partitions. Those that it does not mention are added.
func Fail(resp kmsg.Response, partitions []Partition, code int16) {
	for _, list := range topicLists(resp) {
		topics := make(map[Partition]int)
		places := make(map[Partition]int)
		for t, topic := range list.topics.Seq2() {
			topics[list.name(topic)] = int(t.Int())
			for i, p := range list.partitions(topic) {
				places[p] = i
			}
		}
		for _, p := range partitions {
			if p.Group != list.group {
				continue
			}
			name := p
			name.Index = WholeTopic
			if _, found := topics[name]; !found {
				topics[name] = list.topics.Len()
				topic := add(list.topics)
				set(topic, "Topic", p.Topic)
				set(topic, "TopicID", p.TopicID)
			}
			topic := list.topics.Index(topics[name])
			listed := partitionsOf(topic)
			if p.Index == WholeTopic || !listed.IsValid() {
				failTopic(topic, code)
				continue
			}
			if _, found := places[p]; !found {
				places[p] = listed.Len()
				add(listed)
			}
			failPartition(listed.Index(places[p]), p.Index, code)
		}
	}
}

func failTopic(topic reflect.Value, code int16) {
	set(topic, "ErrorCode", code)
	if listed := partitionsOf(topic); listed.IsValid() {
		listed.SetLen(0)
	}
}

func failPartition(partition reflect.Value, index int32, code int16) {
	if !partition.FieldByName("Replicas").IsValid() { // metadata still tells where the replicas are
		reset(partition)
	}
	set(partition, "Partition", index)
	setError(partition, code)
}

// A topicList is a slice of topics in a message.
type topicList struct {
	group  string
	topics reflect.Value
}

func topicLists(m Message) []topicList {
	v := reflect.ValueOf(m).Elem()
	if kmsg.Key(m.Key()) == kmsg.OffsetFetch && m.GetVersion() >= 8 {
		var lists []topicList
		for _, group := range v.FieldByName("Groups").Seq2() {
			lists = append(lists, topicList{get[string](group, "Group"), group.FieldByName("Topics")})
		}
		return lists
	}
	for _, name := range []string{"Topics", "TopicNames"} {
		if kmsg.Key(m.Key()) == kmsg.DeleteTopics && name == "Topics" && m.GetVersion() < 6 && v.FieldByName("TopicNames").IsValid() {
			continue
		}
		if topics := v.FieldByName(name); topics.IsValid() {
			return []topicList{{topics: topics}}
		}
	}
	return nil
}

func (l topicList) name(topic reflect.Value) Partition {
	p := Partition{Group: l.group, Index: WholeTopic}
	if topic.Kind() == reflect.String {
		p.Topic = topic.String()
		return p
	}
	p.Topic, p.TopicID = get[string](topic, "Topic"), get[[16]byte](topic, "TopicID")
	return p
}

// partitions returns at least one: the whole topic if it lists none.
func (l topicList) partitions(topic reflect.Value) []Partition {
	p, listed := l.name(topic), partitionsOf(topic)
	if !listed.IsValid() || listed.Len() == 0 {
		return []Partition{p}
	}
	all := make([]Partition, 0, listed.Len())
	for _, partition := range listed.Seq2() {
		if partition.Kind() == reflect.Struct {
			partition = partition.FieldByName("Partition")
		}
		p.Index = int32(partition.Int())
		all = append(all, p)
	}
	return all
}

func partitionsOf(topic reflect.Value) reflect.Value {
	if topic.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return topic.FieldByName("Partitions")
}
