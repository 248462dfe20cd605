package coordinator

import (
	"slices"
	"time"

	"example.com/fakebroker/coordinator/internal/assign"
	"example.com/fakebroker/coordinator/internal/roster"
)

type (
	topic     = assign.Topic
	partition = assign.Partition
)

// Topic is what the coordinator must know of a topic.
type Topic struct {
	Name       string
	ID         [16]byte
	Partitions int32
}

// topics are the live topics. Groups notice a change by the counters, at their
// next heartbeat, as in Kafka.
type topics struct {
	byName           roster.Roster[string, *topic]
	byID             map[[16]byte]*topic
	changes, created int
}

// SetTopic creates or grows a topic. A new id under a known name deletes the old topic first.
func (c *Coordinator) SetTopic(now time.Time, t Topic) Output {
	c.begin(now)
	known := c.topics.byName.Get(t.Name)
	if known == nil || known.ID != t.ID {
		c.deleteTopic(known)
		c.topics.created++
		c.topics.changes++
		known = &topic{Name: t.Name, ID: t.ID, Serial: c.topics.created}
		c.topics.byName.Add(t.Name, known)
		c.topics.byID[t.ID] = known
	}
	if int(t.Partitions) > known.Partitions {
		known.Partitions = int(t.Partitions)
		c.topics.changes++
	}
	return c.finish()
}

// DeleteTopic deletes a topic, if there is one, and every group's offsets in it.
func (c *Coordinator) DeleteTopic(now time.Time, name string) Output {
	c.begin(now)
	c.deleteTopic(c.topics.byName.Get(name))
	return c.finish()
}

func (c *Coordinator) deleteTopic(t *topic) {
	if t == nil {
		return
	}
	c.topics.byName.Remove(t.Name)
	delete(c.topics.byID, t.ID)
	c.topics.changes++
	all := make([]partition, t.Partitions)
	for index := range all {
		all[index] = partition{Topic: t, Index: index}
	}
	for _, g := range c.groups.All() {
		if len(g.offsets) > len(all) {
			g.removeOffsets(all, TopicDeleted)
		} else {
			g.removeOffsets(g.offsetsWhere(func(p partition) bool { return p.Topic == t }), TopicDeleted)
		}
	}
}

func (ts *topics) live(t *topic) bool { return ts.byName.Get(t.Name) == t }

// find looks a topic up as a request names it. Without one it gives the error code.
func (ts *topics) find(name string, id [16]byte, byID bool) (*topic, code) {
	t, missing := ts.byName.Get(name), unknownTopicOrPartition
	if byID {
		t, missing = ts.byID[id], unknownTopicID
	}
	if t == nil {
		return nil, missing
	}
	return t, none
}

// named returns the topics that exist among some names, sorted.
func (ts *topics) named(lists ...[]string) []*topic {
	var found []*topic
	for _, names := range lists {
		for _, name := range names {
			if t := ts.byName.Get(name); t != nil {
				found = append(found, t)
			}
		}
	}
	slices.SortFunc(found, assign.CompareTopics)
	return slices.Compact(found)
}

func hasPartition(t *topic, index int32) bool {
	return t != nil && index >= 0 && int(index) < t.Partitions
}

// located is a partition, with or without more to it.
type located interface{ partition | grant }

func locate[P located](p P) partition {
	if g, ok := any(p).(grant); ok {
		return g.partition
	}
	return any(p).(partition)
}

// byTopic calls f with the indexes of each topic in a sorted list.
func byTopic[P located](list []P, f func(*topic, []int32)) {
	indexes, start := make([]int32, len(list)), 0
	for i, item := range list {
		p := locate(item)
		indexes[i] = int32(p.Index)
		if i+1 == len(list) || locate(list[i+1]).Topic != p.Topic {
			f(p.Topic, indexes[start:i+1:i+1])
			start = i + 1
		}
	}
}

func export[P located](list []P) []TopicPartition {
	named := slices.Grow([]TopicPartition(nil), len(list))
	for _, item := range list {
		p := locate(item)
		named = append(named, TopicPartition{p.Topic.Name, int32(p.Index)})
	}
	return named
}

// sortedSet returns a sorted copy without repeats.
func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
