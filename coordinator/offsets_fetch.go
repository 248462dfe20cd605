package coordinator

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator/internal/assign"
)

type (
	fetchedTopic     = kmsg.OffsetFetchResponseGroupTopic
	fetchedPartition = kmsg.OffsetFetchResponseGroupTopicPartition
)

func (c *Coordinator) offsetFetch(node int32, r *kmsg.OffsetFetchRequest) *kmsg.OffsetFetchResponse {
	response := &kmsg.OffsetFetchResponse{Version: r.Version}
	if r.Version >= 8 {
		for _, asked := range r.Groups {
			response.Groups = append(response.Groups, c.fetchGroup(node, r, asked))
		}
		return response
	}
	asked := kmsg.OffsetFetchRequestGroup{Group: r.Group, MemberEpoch: -1}
	if r.Topics != nil || r.Version < 2 {
		asked.Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(r.Topics))
	}
	for i, t := range r.Topics {
		asked.Topics[i] = kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions}
	}
	fetched := c.fetchGroup(node, r, asked)
	if r.Version >= 2 {
		response.ErrorCode = fetched.ErrorCode
	} else if fetched.ErrorCode != none {
		for _, t := range asked.Topics {
			fetched.Topics = append(fetched.Topics, withoutOffsets(t, fetched.ErrorCode))
		}
	}
	for _, t := range fetched.Topics {
		flat := kmsg.OffsetFetchResponseTopic{Topic: t.Topic, Partitions: make([]kmsg.OffsetFetchResponseTopicPartition, len(t.Partitions))}
		for i, p := range t.Partitions {
			flat.Partitions[i] = kmsg.OffsetFetchResponseTopicPartition(p)
		}
		response.Topics = append(response.Topics, flat)
	}
	return response
}

func withoutOffsets(asked kmsg.OffsetFetchRequestGroupTopic, err code) fetchedTopic {
	answer := fetchedTopic{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: make([]fetchedPartition, len(asked.Partitions))}
	empty := new("")
	for i, index := range asked.Partitions {
		answer.Partitions[i] = fetchedPartition{Partition: index, Offset: -1, LeaderEpoch: -1, Metadata: empty, ErrorCode: err}
	}
	return answer
}

func (c *Coordinator) fetchGroup(node int32, r *kmsg.OffsetFetchRequest, asked kmsg.OffsetFetchRequestGroup) kmsg.OffsetFetchResponseGroup {
	g, err := c.route(node, asked.Group)
	if g != nil && g.consumer != nil && r.Version >= 9 {
		err = g.consumer.checkFetch(asked.MemberID, asked.MemberEpoch)
	}
	answer := kmsg.OffsetFetchResponseGroup{Group: asked.Group, ErrorCode: err}
	if err != none {
		return answer
	}
	if asked.Topics == nil && g != nil {
		byTopic(slices.SortedFunc(maps.Keys(g.offsets), assign.Compare), func(t *topic, indexes []int32) {
			asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: t.Name, TopicID: t.ID, Partitions: indexes})
		})
	}
	for _, wanted := range asked.Topics {
		t, missing := c.topics.find(wanted.Topic, wanted.TopicID, r.Version >= 10)
		if missing != unknownTopicID {
			missing = none
		}
		fetched := withoutOffsets(wanted, missing)
		if t != nil && g != nil {
			g.fillOffsets(t, fetched.Partitions, r.RequireStable)
		}
		answer.Topics = append(answer.Topics, fetched)
	}
	return answer
}

func (g *group) fillOffsets(t *topic, answers []fetchedPartition, requireStable bool) {
	for i := range answers {
		answer := &answers[i]
		p := partition{Topic: t, Index: int(answer.Partition)}
		if requireStable && g.isStaged(p) {
			answer.ErrorCode = unstableOffsetCommit
		} else if o, ok := g.offsets[p]; ok {
			answer.Offset, answer.LeaderEpoch, answer.Metadata = o.Offset.Offset, o.LeaderEpoch, new(o.Metadata)
		}
	}
}

func (g *consumerGroup) checkFetch(id *string, epoch int32) code {
	switch m := g.members.Get(text(id)); {
	case id == nil && epoch < 0:
		return none
	case id == nil:
		return unknownServerError // as Kafka does
	case m == nil:
		return unknownMemberID
	case epoch != m.epoch:
		return m.staleCode()
	}
	return none
}
