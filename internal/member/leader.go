package member

import (
	"context"
	"maps"
	"slices"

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

func (c *classic) lead(ctx context.Context, members []kmsg.JoinGroupResponseMember) ([]kmsg.SyncGroupRequestGroupAssignment, error) {
	if err := c.cluster.refresh(ctx, 0); err != nil {
		return nil, err
	}
	c.led = map[string][]string{}
	subscriptions := map[string]kmsg.ConsumerMemberMetadata{}
	for _, member := range members {
		subscription, err := consumerproto.Subscription(member.ProtocolMetadata)
		if err != nil {
			return nil, err
		}
		c.led[member.MemberID], subscriptions[member.MemberID] = subscription.Topics, subscription
	}
	holders := holdersOf(subscriptions)
	c.dealt = c.subscribed()
	shares := c.config.Assign(c.led, slices.Clone(c.dealt))
	var plan []kmsg.SyncGroupRequestGroupAssignment
	for _, member := range members {
		var share kmsg.ConsumerMemberAssignment
		for _, t := range byTopic(c.amend(member.MemberID, shares[member.MemberID], holders)) {
			share.Topics = append(share.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: t.Topic, Partitions: t.Indexes})
		}
		plan = append(plan, kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: share.AppendTo(nil)})
	}
	return plan, nil
}

// holdersOf says who claims each partition. A claim from a later generation wins,
// as with Kafka's assignor, since a member that was evicted may still make its old ones.
func holdersOf(subscriptions map[string]kmsg.ConsumerMemberMetadata) map[history.Partition][]string {
	holders := map[history.Partition][]string{}
	for member, subscription := range subscriptions {
		for _, t := range subscription.OwnedPartitions {
			for _, index := range t.Partitions {
				p := history.Partition{Topic: t.Topic, Index: index}
				switch rivals := holders[p]; {
				case len(rivals) == 0 || subscription.Generation > subscriptions[rivals[0]].Generation:
					holders[p] = []string{member}
				case subscription.Generation == subscriptions[rivals[0]].Generation:
					holders[p] = append(rivals, member)
				}
			}
		}
	}
	return holders
}

// amend withholds from a member's share what another member still holds.
func (c *classic) amend(member string, share []history.Partition, holders map[history.Partition][]string) []history.Partition {
	share = slices.DeleteFunc(slices.Clone(share), func(p history.Partition) bool {
		heldByAnother := slices.ContainsFunc(holders[p], func(holder string) bool { return holder != member })
		return heldByAnother && !c.has(MovesInOneRound) || c.has(AssignsTooFew) && p == c.dealt[len(c.dealt)-1]
	})
	if c.has(AssignsTwice) && len(c.dealt) > 0 && !slices.Contains(share, c.dealt[0]) {
		share = append(share, c.dealt[0])
	}
	return share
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
