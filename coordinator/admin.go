package coordinator

import (
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/internal/consumerproto"
)

// operations is the bit field of what a client may do to a group: everything.
func operations(requested bool) int32 {
	if !requested {
		return math.MinInt32
	}
	return 1<<kmsg.ACLOperationRead | 1<<kmsg.ACLOperationDelete | 1<<kmsg.ACLOperationDescribe |
		1<<kmsg.ACLOperationDescribeConfigs | 1<<kmsg.ACLOperationAlterConfigs
}

func (c *Coordinator) listGroups(node int32, r *kmsg.ListGroupsRequest) *kmsg.ListGroupsResponse {
	response := &kmsg.ListGroupsResponse{Version: r.Version}
	if slices.ContainsFunc(c.shards(), func(s *shard) bool { return s.node == node && c.now < s.loadedAt }) {
		response.ErrorCode = coordinatorLoading
		return response
	}
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(f string) bool { return strings.EqualFold(strings.TrimSpace(f), value) })
	}
	for _, g := range c.groups.All() {
		listed := kmsg.ListGroupsResponseGroup{
			Group: g.id, ProtocolType: consumerproto.ProtocolType, GroupState: string(g.currentState()), GroupType: string(g.kind()),
		}
		if g.classic != nil {
			listed.ProtocolType = g.classic.protocolType
		}
		if g.shard.node == node && passes(r.StatesFilter, listed.GroupState) && passes(r.TypesFilter, listed.GroupType) {
			response.Groups = append(response.Groups, listed)
		}
	}
	return response
}

func (c *Coordinator) describeGroups(node int32, r *kmsg.DescribeGroupsRequest) *kmsg.DescribeGroupsResponse {
	response := &kmsg.DescribeGroupsResponse{Version: r.Version}
	for _, id := range r.Groups {
		g, err := c.route(node, id)
		described := kmsg.DescribeGroupsResponseGroup{Group: id, ErrorCode: err}
		switch {
		case err != none:
		case g != nil && g.classic != nil:
			g.classic.describe(&described)
		case r.Version >= 6:
			described.State, described.ErrorCode, described.ErrorMessage = string(Dead), groupIDNotFound, noSuchGroup(Classic, id).message
		default:
			described.State = string(Dead)
		}
		described.AuthorizedOperations = operations(r.IncludeAuthorizedOperations && described.ErrorCode == none)
		response.Groups = append(response.Groups, described)
	}
	return response
}

func (g *classicGroup) describe(into *kmsg.DescribeGroupsResponseGroup) {
	into.State, into.ProtocolType = string(g.state), g.protocolType
	for _, m := range g.members.All() {
		described := kmsg.DescribeGroupsResponseGroupMember{
			MemberID: m.id, InstanceID: m.instance, ClientID: m.clientID, ClientHost: m.clientHost, MemberAssignment: m.assignment,
		}
		if g.state == Stable {
			into.Protocol, described.ProtocolMetadata = *g.protocol, m.protocols.metadata(*g.protocol)
		}
		into.Members = append(into.Members, described)
	}
}

func (c *Coordinator) consumerGroupDescribe(node int32, r *kmsg.ConsumerGroupDescribeRequest) *kmsg.ConsumerGroupDescribeResponse {
	response := &kmsg.ConsumerGroupDescribeResponse{Version: r.Version}
	for _, id := range r.Groups {
		g, err := c.routeNamed(node, id)
		described := kmsg.ConsumerGroupDescribeResponseGroup{Group: id, ErrorCode: err}
		switch {
		case !c.settings.consumerProtocol:
			described.ErrorCode = unsupportedVersion
		case err != none:
		case g == nil || g.consumer == nil:
			described.ErrorCode, described.ErrorMessage = groupIDNotFound, noSuchGroup(Consumer, id).message
		default:
			g.consumer.describe(&described)
		}
		described.AuthorizedOperations = operations(r.IncludeAuthorizedOperations && described.ErrorCode == none)
		response.Groups = append(response.Groups, described)
	}
	return response
}

func (g *consumerGroup) describe(into *kmsg.ConsumerGroupDescribeResponseGroup) {
	into.State, into.Epoch, into.AssignmentEpoch, into.AssignorName = string(g.state()), g.epoch, g.assignmentEpoch, g.chosenAssignor()
	for _, m := range g.members.All() {
		held := slices.Concat(m.assigned, m.revoking)
		sortGrants(held)
		described := kmsg.ConsumerGroupDescribeResponseGroupMember{
			MemberID: m.id, InstanceID: m.instance, RackID: m.rack, MemberEpoch: m.epoch, ClientID: m.clientID, ClientHost: m.clientHost,
			SubscribedTopics: slices.Clone(m.subscription.names), SubscribedTopicRegex: new(m.subscription.pattern()),
			Assignment:       describeAssignment(&g.c.topics, held),
			TargetAssignment: describeAssignment(&g.c.topics, g.targets.Target(&m.seat)),
		}
		if !m.speaksClassic() {
			described.MemberType = 1
		}
		into.Members = append(into.Members, described)
	}
}

func describeAssignment[P located](ts *topics, list []P) (a kmsg.Assignment) {
	byTopic(list, func(t *topic, indexes []int32) {
		if ts.live(t) {
			a.TopicPartitions = append(a.TopicPartitions, kmsg.AssignmentTopicPartition{TopicID: t.ID, Topic: t.Name, Partitions: indexes})
		}
	})
	return a
}

func (c *Coordinator) deleteGroups(node int32, r *kmsg.DeleteGroupsRequest) *kmsg.DeleteGroupsResponse {
	response := &kmsg.DeleteGroupsResponse{Version: r.Version}
	answered := map[string]bool{}
	for _, id := range r.Groups {
		if answered[id] {
			continue
		}
		answered[id] = true
		g, err := c.route(node, id)
		switch {
		case err != none:
		case g == nil:
			err = groupIDNotFound
		case g.currentState() != Empty:
			err = nonEmptyGroup
		default:
			g.delete(Deleted)
		}
		response.Groups = append(response.Groups, kmsg.DeleteGroupsResponseGroup{Group: id, ErrorCode: err})
	}
	return response
}
