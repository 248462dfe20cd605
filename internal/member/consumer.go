package member

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// consumer is the protocol of KIP-848.
type consumer struct {
	*Member
	// target is an assignment that has been received and not yet taken up.
	target *kmsg.ConsumerGroupHeartbeatResponseAssignment
	// held is what the member owns, under the topic ids by which it was assigned.
	held []kmsg.ConsumerGroupHeartbeatRequestTopic
	// inStep is set while the coordinator is known to have seen what the member owns.
	inStep bool
}

func (c *consumer) step(ctx context.Context) error {
	if c.wantsRejoin() {
		c.reset()
	}
	for {
		err := c.heartbeat(ctx)
		if errors.Is(err, kerr.FencedMemberEpoch) || errors.Is(err, kerr.UnknownMemberID) {
			if c.has(IgnoresFencing) {
				return nil
			}
			c.reset()
			if c.gaveUp = c.has(GivesUpWhenRemoved); c.gaveUp {
				return nil
			}
			continue
		}
		if err == nil && c.target != nil {
			err = c.reconcile(ctx)
		}
		if err != nil || c.inStep {
			return err
		}
	}
}

func (c *consumer) reset() {
	c.generation, c.target, c.held, c.inStep = 0, nil, nil, false
	c.own(nil)
}

func (c *consumer) heartbeat(ctx context.Context) error {
	if c.id == "" {
		c.id = c.config.ClientID + "-" + rand.Text()
	}
	request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	request.Group, request.MemberID, request.MemberEpoch = c.config.Group, c.id, c.generation
	if !c.inStep {
		request.InstanceID, request.SubscribedTopicNames = c.instance(), c.config.Topics
		request.RebalanceTimeoutMillis = millis(c.config.RebalanceTimeout)
		request.Topics = append([]kmsg.ConsumerGroupHeartbeatRequestTopic{}, c.held...)
	}
	c.inStep = false
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(reply.ErrorCode); err != nil {
		return err
	}
	c.generation, c.inStep = reply.MemberEpoch, true
	if reply.Assignment != nil {
		c.target = reply.Assignment
	}
	return nil
}

// reconcile takes up the target, unless the member is holding things up.
func (c *consumer) reconcile(ctx context.Context) error {
	var assigned history.Partitions
	var held []kmsg.ConsumerGroupHeartbeatRequestTopic
	for _, t := range c.target.Topics {
		if c.cluster.topicNames[t.TopicID] == "" {
			if err := c.cluster.refresh(ctx, 0); err != nil {
				return err
			}
		}
		if name, exists := c.cluster.topicNames[t.TopicID]; exists {
			assigned = append(assigned, history.TopicPartitions{Topic: name, Indexes: t.Partitions})
			held = append(held, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: t.Partitions})
		}
	}
	target := slices.SortedFunc(assigned.All(), history.Partition.Compare)
	if len(without(c.owned, target)) > 0 {
		if !c.mayRelease() {
			return nil
		}
		if err := c.commitToRelease(ctx); err != nil {
			return err
		}
	}
	c.target, c.held, c.inStep = nil, held, reflect.DeepEqual(c.held, held)
	c.own(target)
	return nil
}

func (c *consumer) leave(ctx context.Context) error {
	const leaving, leavingForNow = -1, -2
	request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	request.Group, request.MemberID, request.InstanceID, request.MemberEpoch = c.config.Group, c.id, c.instance(), leaving
	if request.InstanceID != nil {
		request.MemberEpoch = leavingForNow
	}
	c.reset()
	reply, err := request.RequestWith(ctx, c.cluster.group())
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(reply.ErrorCode)
}
