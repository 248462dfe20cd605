package fidelity

import (
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (p *player) describeClassic(a *args) error {
	req := &kmsg.DescribeGroupsRequest{IncludeAuthorizedOperations: a.flag("operations")}
	groups := a.rest(mainGroup)
	req.Groups = p.qualifyAll(groups)
	return tell(p, adminClient, groups[0], a, req, func(r *kmsg.DescribeGroupsResponse) {
		for _, g := range r.Groups {
			p.say(showCode(g.ErrorCode), field("group", p.short(g.Group), mainGroup), field("state", g.State, ""),
				field("type", g.ProtocolType, ""), field("protocol", g.Protocol, ""), field("operations", g.AuthorizedOperations, math.MinInt32))
			p.sayMembers(mapped(g.Members, p.showClassicMember))
		}
	})
}

func (p *player) sayMembers(members []string) {
	slices.Sort(members)
	for _, m := range members {
		p.replies = append(p.replies, "   "+m)
	}
}

func (p *player) showClassicMember(m kmsg.DescribeGroupsResponseGroupMember) string {
	_, assigned := p.decodeAssignment(m.MemberAssignment)
	return words(p.showMember(m.MemberID, m.InstanceID), "client="+m.ClientID, field("host", m.ClientHost, p.ownHost),
		field("topics", p.showSubscription(m.ProtocolMetadata), `""`), field("assigned", assigned, `""`))
}

// describeConsumer shows a KIP-848 group. With "shares" it shows only how the
// targets are sized, for where Kafka is free to choose who gets more.
func (p *player) describeConsumer(a *args) error {
	req := &kmsg.ConsumerGroupDescribeRequest{IncludeAuthorizedOperations: a.flag("operations")}
	sharesOnly := a.flag("shares")
	groups := a.rest(mainGroup)
	req.Groups = p.qualifyAll(groups)
	return tell(p, adminClient, groups[0], a, req, func(r *kmsg.ConsumerGroupDescribeResponse) {
		for _, g := range r.Groups {
			p.say(showCode(g.ErrorCode), field("group", p.short(g.Group), mainGroup), field("state", g.State, ""),
				field("epoch", g.Epoch, 0), field("assignment-epoch", g.AssignmentEpoch, g.Epoch), field("assignor", g.AssignorName, ""),
				field("operations", g.AuthorizedOperations, math.MinInt32))
			if !sharesOnly {
				p.sayMembers(mapped(g.Members, p.showConsumerMember))
			}
			if p.free["layout"] {
				p.sayMembers([]string{p.showShares(g.Members)})
			}
		}
	})
}

func (p *player) showConsumerMember(m kmsg.ConsumerGroupDescribeResponseGroupMember) string {
	assigned, target := p.describedPartitions(m.Assignment), p.describedPartitions(m.TargetAssignment)
	return words(p.showMember(m.MemberID, m.InstanceID), field("kind", m.MemberType, 1), fmt.Sprint("epoch=", m.MemberEpoch),
		"client="+m.ClientID, field("host", m.ClientHost, p.ownHost), nullableField("rack", m.RackID),
		"topics="+p.showTopics(m.SubscribedTopics), p.showRegex(m.SubscribedTopicRegex),
		"assigned="+p.showPartitions(assigned, assigned), "target="+p.showPartitions(target, assigned))
}

// showShares shows what a free layout must still get right: balance, and each partition once.
func (p *player) showShares(members []kmsg.ConsumerGroupDescribeResponseGroupMember) string {
	all := partitions{}
	var sizes []int
	for _, m := range members {
		target := p.describedPartitions(m.TargetAssignment)
		sizes = append(sizes, target.countOutside(nil))
		for topic, numbers := range target {
			all.add(topic, numbers)
		}
	}
	slices.Sort(sizes)
	return fmt.Sprintf("shares=%v of %v", sizes, all)
}

func (p *player) describedPartitions(a kmsg.Assignment) partitions {
	set := partitions{}
	for _, t := range a.TopicPartitions {
		name := p.showTopic("", t.TopicID)
		if p.short(t.Topic) != name {
			name += "(named " + p.short(t.Topic) + ")"
		}
		set.add(name, t.Partitions)
	}
	return set
}
