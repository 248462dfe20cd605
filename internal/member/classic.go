package member

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
)

// Assignor shares out sorted partitions, given each member's topics by member id.
type Assignor func(subscriptions map[string][]string, partitions []history.Partition) map[string][]history.Partition

// RoundRobin deals each partition to the next member that subscribes to its topic.
func RoundRobin(subscriptions map[string][]string, partitions []history.Partition) map[string][]history.Partition {
	members := slices.Sorted(maps.Keys(subscriptions))
	plan, next := map[string][]history.Partition{}, 0
	for _, p := range partitions {
		for range members {
			member := members[next%len(members)]
			next++
			if slices.Contains(subscriptions[member], p.Topic) {
				plan[member] = append(plan[member], p)
				break
			}
		}
	}
	return plan
}

const assignorName = "roundrobin"

// classic is the eager JoinGroup and SyncGroup protocol.
type classic struct {
	*Member
	joined bool
	// led and dealt are what a leader last assigned from.
	led   map[string][]string
	dealt []history.Partition
}

func (c *classic) step(ctx context.Context) error {
	if c.joined {
		if err := c.absorb(c.heartbeat(ctx)); err != nil || c.joined {
			return err
		}
	}
	for !c.joined {
		if err := c.absorb(c.join(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// absorb turns the errors that ask for a new join into that join.
func (c *classic) absorb(err error) error {
	switch {
	case errors.Is(err, kerr.UnknownMemberID):
		c.id = ""
	case errors.Is(err, kerr.RebalanceInProgress), errors.Is(err, kerr.IllegalGeneration), errors.Is(err, kerr.MemberIDRequired):
	default:
		return err
	}
	c.joined = false
	c.own(nil)
	return nil
}

func (c *classic) heartbeat(ctx context.Context) error {
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = c.config.Group, c.id, c.instance(), c.generation
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	err = kerr.ErrorForCode(reply.ErrorCode)
	if err == nil && c.led != nil {
		if err = c.cluster.refresh(ctx, c.config.MetadataRefresh); err == nil && !slices.Equal(c.dealt, c.subscribed()) {
			err = kerr.RebalanceInProgress
		}
	}
	if !errors.Is(err, kerr.RebalanceInProgress) {
		return err
	}
	if !c.mayRelease() {
		return nil
	}
	if failed := c.commit(ctx); failed != nil {
		return failed
	}
	return err
}

func (c *classic) join(ctx context.Context) error {
	subscription := kmsg.NewConsumerMemberMetadata()
	subscription.Topics = c.config.Topics
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.MemberID, request.InstanceID = c.config.Group, c.id, c.instance()
	request.SessionTimeoutMillis, request.RebalanceTimeoutMillis = millis(c.config.SessionTimeout), millis(c.config.RebalanceTimeout)
	request.ProtocolType = consumerproto.ProtocolType
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: assignorName, Metadata: subscription.AppendTo(nil)}}
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	if reply.MemberID != "" {
		c.id = reply.MemberID
	}
	if err := kerr.ErrorForCode(reply.ErrorCode); err != nil {
		return err
	}
	c.generation, c.led = reply.Generation, nil
	var plan []kmsg.SyncGroupRequestGroupAssignment
	if reply.LeaderID == c.id {
		if plan, err = c.lead(ctx, reply.Members); err != nil {
			return err
		}
	}
	if reply.SkipAssignment {
		plan = nil
	}
	return c.sync(ctx, plan)
}

func (c *classic) lead(ctx context.Context, members []kmsg.JoinGroupResponseMember) ([]kmsg.SyncGroupRequestGroupAssignment, error) {
	if err := c.cluster.refresh(ctx, 0); err != nil {
		return nil, err
	}
	c.led = map[string][]string{}
	for _, member := range members {
		subscription, err := consumerproto.Subscription(member.ProtocolMetadata)
		if err != nil {
			return nil, err
		}
		c.led[member.MemberID] = subscription.Topics
	}
	c.dealt = c.subscribed()
	shares := c.config.Assign(c.led, slices.Clone(c.dealt))
	var plan []kmsg.SyncGroupRequestGroupAssignment
	for _, member := range members {
		var share kmsg.ConsumerMemberAssignment
		for _, t := range byTopic(shares[member.MemberID]) {
			share.Topics = append(share.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: t.Topic, Partitions: t.Indexes})
		}
		plan = append(plan, kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: share.AppendTo(nil)})
	}
	return plan, nil
}

// subscribed lists the partitions that any of a leader's members subscribes to.
func (c *classic) subscribed() []history.Partition {
	wanted := map[string]bool{}
	for _, topics := range c.led {
		for _, topic := range topics {
			wanted[topic] = true
		}
	}
	all := slices.SortedFunc(maps.Keys(c.cluster.leaders), history.Partition.Compare)
	return slices.DeleteFunc(all, func(p history.Partition) bool { return !wanted[p.Topic] })
}

func (c *classic) sync(ctx context.Context, plan []kmsg.SyncGroupRequestGroupAssignment) error {
	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = c.config.Group, c.id, c.instance(), c.generation
	request.ProtocolType, request.Protocol, request.GroupAssignment = new(consumerproto.ProtocolType), new(assignorName), plan
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(reply.ErrorCode); err != nil {
		return err
	}
	share, err := consumerproto.Assignment(reply.MemberAssignment)
	if err != nil {
		return err
	}
	var assigned history.Partitions
	for _, t := range share.Topics {
		assigned = append(assigned, history.TopicPartitions{Topic: t.Topic, Indexes: t.Partitions})
	}
	c.joined = true
	c.own(slices.Collect(assigned.All()))
	return nil
}

func (c *classic) leave(ctx context.Context) error {
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID = c.config.Group, c.id
	request.Members = []kmsg.LeaveGroupRequestMember{{MemberID: c.id, InstanceID: c.instance()}}
	c.id, c.joined = "", false
	c.own(nil)
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(reply.ErrorCode)
}
