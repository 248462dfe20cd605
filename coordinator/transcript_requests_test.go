package coordinator_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

// partition reads "orders-1".
func (s *stage) partition(text string) coordinator.TopicPartition {
	topic, index, _ := strings.Cut(text, "-")
	return coordinator.TopicPartition{Topic: topic, Partition: s.number(index)}
}

// eachPartition walks an option like "orders-0:5,orders-1:7".
func (s *stage) eachPartition(c command, key string, f func(topic string, index int32, offset int64)) {
	for _, item := range c.list(key) {
		name, offset, _ := strings.Cut(item, ":")
		p := s.partition(name)
		f(p.Topic, p.Partition, int64(s.number(cmp.Or(offset, "0"))))
	}
}

// sender says who a command claims to be: "id=" for nobody, "id=b" for b, known or not.
func (s *stage) sender(c command) (id string, instance *string, epoch int32) {
	id, epoch = s.ids[c.subject], -1
	if name := c.nullable("id"); name != nil {
		id = cmp.Or(s.ids[*name], *name)
	}
	if known, ok := s.epochs[c.subject]; ok {
		epoch = known
	}
	if given := cmp.Or(c.options["epoch"], c.options["generation"]); given != "" {
		epoch = s.number(given)
	}
	return id, c.nullable("instance"), epoch
}

func (s *stage) millis(c command, key, otherwise string) int32 {
	return int32(s.duration(c.get(key, otherwise)).Milliseconds())
}

func (s *stage) request(c command, group string) kmsg.Request {
	id, instance, epoch := s.sender(c)
	groups := strings.Split(group, ",")
	switch c.verb {
	case "join":
		return s.join(c, group)
	case "sync":
		return s.sync(c, group)
	case "classic-heartbeat":
		return &kmsg.HeartbeatRequest{Group: group, MemberID: id, InstanceID: instance, Generation: epoch}
	case "leave":
		return &kmsg.LeaveGroupRequest{Group: group, MemberID: id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: id, InstanceID: instance}}}
	case "heartbeat":
		return s.heartbeat(c, group)
	case "commit":
		return s.commit(c, group)
	case "stage":
		r := &kmsg.TxnOffsetCommitRequest{Group: group, MemberID: id, InstanceID: instance, Generation: epoch, ProducerID: int64(s.number(c.get("producer", "1")))}
		s.eachPartition(c, "offsets", func(topic string, index int32, offset int64) {
			r.Topics = append(r.Topics, kmsg.TxnOffsetCommitRequestTopic{
				Topic: topic, TopicID: s.topics[topic], Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: index, Offset: offset}},
			})
		})
		return r
	case "fetch":
		return s.fetch(c, groups)
	case "delete-offsets":
		r := &kmsg.OffsetDeleteRequest{Group: group}
		s.eachPartition(c, "of", func(topic string, index int32, _ int64) {
			r.Topics = append(r.Topics, kmsg.OffsetDeleteRequestTopic{Topic: topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{Partition: index}}})
		})
		return r
	case "delete-groups":
		return &kmsg.DeleteGroupsRequest{Groups: groups}
	case "list":
		return &kmsg.ListGroupsRequest{StatesFilter: c.list("states"), TypesFilter: c.list("types")}
	case "classic-describe":
		return &kmsg.DescribeGroupsRequest{Groups: groups}
	case "describe":
		return &kmsg.ConsumerGroupDescribeRequest{Groups: groups}
	}
	s.t.Fatalf("unknown verb %q", c.verb)
	return nil
}

// join is v3 unless told, which needs no second request, or v9 for a static member.
func (s *stage) join(c command, group string) kmsg.Request {
	id, instance, _ := s.sender(c)
	if instance == nil {
		c.options["v"] = c.get("v", "3")
	}
	subscription := kmsg.ConsumerMemberMetadata{Version: 1, Topics: strings.Split(c.get("subscribe", "orders"), ",")}
	s.eachPartition(c, "owned", func(topic string, index int32, _ int64) {
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: []int32{index}})
	})
	r := &kmsg.JoinGroupRequest{
		Group: group, MemberID: id, InstanceID: instance, ProtocolType: c.get("type", "consumer"),
		SessionTimeoutMillis: s.millis(c, "session", "10s"), RebalanceTimeoutMillis: s.millis(c, "rebalance", "30s"),
	}
	for name := range strings.SplitSeq(c.get("protocols", "range"), ",") {
		r.Protocols = append(r.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: []byte(c.get("metadata", string(subscription.AppendTo(nil))))})
	}
	return r
}

// sync takes the assignment as options named after members: a=orders-0 b=orders-1.
func (s *stage) sync(c command, group string) kmsg.Request {
	id, instance, generation := s.sender(c)
	c.options["v"] = c.get("v", "4")
	r := &kmsg.SyncGroupRequest{Group: group, MemberID: id, InstanceID: instance, Generation: generation, ProtocolType: c.nullable("type"), Protocol: c.nullable("protocol")}
	for name, id := range s.ids {
		a := kmsg.ConsumerMemberAssignment{UserData: []byte(c.options["userdata"])}
		s.eachPartition(c, name, func(topic string, index int32, _ int64) {
			a.Topics = append(a.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: []int32{index}})
		})
		if a.Topics != nil {
			r.GroupAssignment = append(r.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: id, MemberAssignment: a.AppendTo(nil)})
		}
	}
	return r
}

func (s *stage) heartbeat(c command, group string) kmsg.Request {
	id, instance, epoch := s.sender(c)
	r := &kmsg.ConsumerGroupHeartbeatRequest{
		Group: group, MemberID: c.get("id", cmp.Or(id, c.subject)), InstanceID: instance, MemberEpoch: epoch, RebalanceTimeoutMillis: s.millis(c, "rebalance", "-1ms"),
		SubscribedTopicNames: c.list("subscribe"), SubscribedTopicRegex: c.nullable("regex"), ServerAssignor: c.nullable("assignor"),
	}
	if epoch == 0 {
		r.RebalanceTimeoutMillis = s.millis(c, "rebalance", "30s")
	}
	if epoch == 0 || c.list("owned") != nil {
		r.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	s.eachPartition(c, "owned", func(topic string, index int32, _ int64) {
		id, live := s.topics[topic]
		if !live {
			id[0] = byte(slices.Index(s.named, topic))
		}
		r.Topics = append(r.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: id, Partitions: []int32{index}})
	})
	return r
}

func (s *stage) commit(c command, group string) kmsg.Request {
	id, instance, epoch := s.sender(c)
	r := &kmsg.OffsetCommitRequest{Group: group, MemberID: id, InstanceID: instance, Generation: epoch, RetentionTimeMillis: int64(s.millis(c, "retention", "-1ms"))}
	s.eachPartition(c, "offsets", func(topic string, index int32, offset int64) {
		r.Topics = append(r.Topics, kmsg.OffsetCommitRequestTopic{
			Topic: topic, TopicID: s.topics[topic], Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: index, Offset: offset, Metadata: c.nullable("metadata")}},
		})
	})
	return r
}

func (s *stage) fetch(c command, groups []string) kmsg.Request {
	r := &kmsg.OffsetFetchRequest{Group: groups[0], RequireStable: c.options["stable"] == "true"}
	asked := kmsg.OffsetFetchRequestGroup{MemberEpoch: -1}
	if id, _, epoch := s.sender(c); id != "" {
		asked.MemberID, asked.MemberEpoch = &id, epoch
	}
	s.eachPartition(c, "of", func(topic string, index int32, _ int64) {
		r.Topics = append(r.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: []int32{index}})
		asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic, TopicID: s.topics[topic], Partitions: []int32{index}})
	})
	for _, asked.Group = range groups {
		r.Groups = append(r.Groups, asked)
	}
	return r
}
