package wire

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
)

// listUpstreamGroups waits out a broker that has died and is still listed.
func (f *Front) listUpstreamGroups(ctx context.Context) (names []string, err error) {
	var cluster *kmsg.MetadataResponse
	err = f.persist(ctx, func(err error) bool { return cluster != nil && isTransient(err) }, func() (err error) {
		if cluster, err = f.describeCluster(ctx); err == nil {
			names, err = f.listGroupsOn(ctx, cluster.Brokers)
		}
		return err
	})
	return names, err
}

func (f *Front) listGroupsOn(ctx context.Context, brokers []kmsg.MetadataResponseBroker) (names []string, _ error) {
	for _, broker := range brokers {
		resp, err := f.send(ctx, broker.NodeID, kmsg.NewPtrListGroupsRequest(), false)
		if err != nil {
			return nil, err
		}
		listed := resp.(*kmsg.ListGroupsResponse)
		if listed.ErrorCode != 0 {
			return nil, wrap(kerr.ErrorForCode(listed.ErrorCode), "list the groups of broker %d", broker.NodeID)
		}
		for _, g := range listed.Groups {
			names = append(names, g.Group)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (f *Front) describeUpstreamGroup(ctx context.Context, group string) (summary coordinator.Summary, members []coordinator.Member, err error) {
	err = f.persist(ctx, kerr.IsRetriable, func() (err error) {
		summary, members, err = f.askAboutGroup(ctx, group)
		return err
	})
	summary.Members, summary.Settled = len(members), summary.State == coordinator.Stable
	return summary, members, wrap(err, "describe group %q", group)
}

func (f *Front) askAboutGroup(ctx context.Context, group string) (summary coordinator.Summary, _ []coordinator.Member, _ error) {
	if f.backend.highest(kmsg.ConsumerGroupDescribe) >= 0 {
		resp, err := ask[*kmsg.ConsumerGroupDescribeResponse](ctx, f, &kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}})
		if err != nil {
			return summary, nil, err
		}
		for i := range resp.Groups {
			switch g, err := &resp.Groups[i], kerr.ErrorForCode(resp.Groups[i].ErrorCode); {
			case err == nil:
				return coordinator.Summary{Type: coordinator.Consumer, State: coordinator.State(g.State), Generation: g.Epoch}, consumerMembers(g), nil
			case kerr.IsRetriable(err):
				return summary, nil, err // DescribeGroups would call a KIP-848 group dead
			}
		}
	}
	resp, err := ask[*kmsg.DescribeGroupsResponse](ctx, f, &kmsg.DescribeGroupsRequest{Groups: []string{group}})
	if err != nil || len(resp.Groups) == 0 || resp.Groups[0].ErrorCode == kerr.GroupIDNotFound.Code {
		return coordinator.Summary{State: coordinator.Dead}, nil, err
	}
	g := &resp.Groups[0]
	return coordinator.Summary{Type: coordinator.Classic, State: coordinator.State(g.State)}, classicMembers(g), kerr.ErrorForCode(g.ErrorCode)
}

func consumerMembers(g *kmsg.ConsumerGroupDescribeResponseGroup) (members []coordinator.Member) {
	for _, m := range g.Members {
		member := coordinator.Member{
			ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID, ClientHost: m.ClientHost,
			Type: coordinator.Consumer, Epoch: m.MemberEpoch, Topics: m.SubscribedTopics,
		}
		for _, t := range m.Assignment.TopicPartitions {
			member.Assigned = appendPartitions(member.Assigned, t.Topic, t.Partitions)
		}
		for _, t := range m.TargetAssignment.TopicPartitions {
			member.Target = appendPartitions(member.Target, t.Topic, t.Partitions)
		}
		members = append(members, member)
	}
	return members
}

func classicMembers(g *kmsg.DescribeGroupsResponseGroup) (members []coordinator.Member) {
	for _, m := range g.Members {
		member := coordinator.Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID, ClientHost: m.ClientHost, Type: coordinator.Classic}
		if g.ProtocolType == consumerproto.ProtocolType {
			// Both are empty during a rebalance.
			subscription, _ := consumerproto.Subscription(m.ProtocolMetadata)
			assignment, _ := consumerproto.Assignment(m.MemberAssignment)
			member.Topics = subscription.Topics
			for _, t := range assignment.Topics {
				member.Assigned = appendPartitions(member.Assigned, t.Topic, t.Partitions)
			}
		}
		members = append(members, member)
	}
	return members
}

func appendPartitions(all []coordinator.TopicPartition, topic string, indexes []int32) []coordinator.TopicPartition {
	for _, index := range indexes {
		all = append(all, coordinator.TopicPartition{Topic: topic, Partition: index})
	}
	return all
}

func (f *Front) fetchUpstreamOffsets(ctx context.Context, group string) (offsets map[history.Partition]int64, err error) {
	err = f.persist(ctx, isTransient, func() (err error) {
		offsets, err = f.fetchOffsets(ctx, group, false)
		return err
	})
	return offsets, wrap(err, "read the offsets of group %q", group)
}
