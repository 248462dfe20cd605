package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
)

// classic is the JoinGroup and SyncGroup protocol, eager or cooperative.
type classic struct {
	*Member
	joined bool
	// ownedIn is the generation of the last assignment.
	ownedIn int32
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
	for !c.joined && !c.gaveUp {
		if err := c.absorb(c.join(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// absorb turns the errors that ask for a new join into that join.
func (c *classic) absorb(err error) error {
	switch {
	case errors.Is(err, kerr.UnknownMemberID) && c.has(IgnoresFencing):
		return nil
	case errors.Is(err, kerr.UnknownMemberID):
		c.id, c.gaveUp = "", c.has(GivesUpWhenRemoved)
	case errors.Is(err, kerr.RebalanceInProgress) && c.config.Cooperative:
		c.joined = false
		return nil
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
	if err == nil && c.led != nil && !c.has(IgnoresNewPartitions) {
		if err = c.cluster.refresh(ctx, c.config.MetadataRefresh); err == nil && (!slices.Equal(c.dealt, c.subscribed()) || c.wantsRejoin()) {
			err = kerr.RebalanceInProgress
		}
	}
	if !errors.Is(err, kerr.RebalanceInProgress) {
		return err
	}
	if !c.mayRelease() {
		return nil
	}
	if failed := c.commitToRelease(ctx); failed != nil {
		return failed
	}
	return err
}

func (c *classic) join(ctx context.Context) error {
	subscription := kmsg.NewConsumerMemberMetadata()
	subscription.Topics = c.config.Topics
	if c.config.Cooperative {
		subscription.Version = 2
	}
	for _, t := range byTopic(c.owned) {
		subscription.Generation = c.ownedIn
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: t.Topic, Partitions: t.Indexes})
	}
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.MemberID, request.InstanceID = c.config.Group, c.id, c.instance()
	request.SessionTimeoutMillis, request.RebalanceTimeoutMillis = millis(c.config.SessionTimeout), millis(c.config.RebalanceTimeout)
	request.ProtocolType = consumerproto.ProtocolType
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: c.config.Assignor, Metadata: subscription.AppendTo(nil)}}
	answer, err := c.await(ctx, request)
	if err != nil {
		return err
	}
	reply := answer.(*kmsg.JoinGroupResponse)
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

// await waits for a request that the coordinator may park. A cooperative member
// goes on reading what it owns meanwhile.
func (c *classic) await(ctx context.Context, request kmsg.Request) (reply kmsg.Response, err error) {
	coordinator, err := c.cluster.group()(ctx)
	if err != nil {
		return nil, err
	}
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		reply, err = coordinator.Request(ctx, request)
	}()
	pause := time.After(c.config.FetchWait)
	for reading := len(c.owned) > 0 && !c.config.Idle && !c.has(HaltsInRebalance); reading; {
		select {
		case <-answered:
			return reply, err
		case <-pause:
		}
		pause, c.beatAt = time.After(c.config.FetchWait), time.Now().Add(c.config.FetchWait)
		if c.consume(ctx) != nil {
			defer c.Close()
			reading = false
		}
	}
	<-answered
	return reply, err
}

func (c *classic) sync(ctx context.Context, plan []kmsg.SyncGroupRequestGroupAssignment) error {
	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = c.config.Group, c.id, c.instance(), c.generation
	request.ProtocolType, request.Protocol, request.GroupAssignment = new(consumerproto.ProtocolType), &c.config.Assignor, plan
	answer, err := c.await(ctx, request)
	if err != nil {
		return err
	}
	reply := answer.(*kmsg.SyncGroupResponse)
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
	target := slices.SortedFunc(assigned.All(), history.Partition.Compare)
	revokes := len(without(c.owned, target)) > 0
	if revokes {
		err = c.commitToRelease(ctx) // If it fails, that costs only duplicates.
	}
	c.joined, c.ownedIn = !revokes || c.has(SkipsSecondRound), c.generation
	c.own(target)
	return err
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
