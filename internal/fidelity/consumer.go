package fidelity

import (
	"cmp"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// beat sends a ConsumerGroupHeartbeat. A join (epoch 0) or a full heartbeat
// carries all that the member remembers; any other only what the step names.
func (p *player) beat(a *args) error {
	m := p.member(a)
	joining := a.text("epoch", "") == "0"
	if joining {
		m.rememberJoin(a)
	}
	m.id = cmp.Or(m.id, p.memberID(m.name))
	m.topics, m.regex, m.assignor = a.list("topics", m.topics), a.nullable("regex", m.regex), a.nullable("assignor", m.assignor)

	usual := member{rebalanceMillis: -1}
	switch {
	case joining:
		usual = *m
		usual.assigned = partitions{}
	case a.flag("full"):
		usual = *m
	case a.flag("ack"):
		usual.assigned = m.assigned
	}
	who := p.identity(m, a, "epoch")
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Group: who.group, MemberID: who.id, MemberEpoch: who.epoch, InstanceID: who.instance,
		RackID:                 a.nullable("rack", nil),
		RebalanceTimeoutMillis: a.millis("rebalance", usual.rebalanceMillis),
		SubscribedTopicNames:   p.qualifyAll(a.list("topics", usual.topics)),
		SubscribedTopicRegex:   p.qualifyRegex(a.nullable("regex", usual.regex)),
		ServerAssignor:         a.nullable("assignor", usual.assignor),
		Topics: perTopic(a.partitions("owned", usual.assigned), func(topic string, numbers []int32) kmsg.ConsumerGroupHeartbeatRequestTopic {
			return kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: p.topicID(topic), Partitions: numbers}
		}),
	}
	if p.WholeSubscriptions && (req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil) {
		req.SubscribedTopicNames = append([]string{}, p.qualifyAll(m.topics)...)
		req.SubscribedTopicRegex = p.qualifyRegex(cmp.Or(m.regex, new("")))
	}
	return tell(p, m.name, m.group, a, req, func(r *kmsg.ConsumerGroupHeartbeatResponse) { p.sayBeat(m, r) })
}

func (p *player) sayBeat(m *member, r *kmsg.ConsumerGroupHeartbeatResponse) {
	var id *string
	if r.MemberID != nil {
		p.learnID(m.name, *r.MemberID)
		id = new(p.showOwnID(*r.MemberID))
	}
	if r.ErrorCode == 0 && r.MemberEpoch >= 0 {
		m.setEpoch(r.MemberEpoch)
		if r.MemberID != nil {
			m.id = *r.MemberID
		}
	}
	assigned := ""
	if r.Assignment != nil {
		set := partitions{}
		for _, t := range r.Assignment.Topics {
			set.add(p.showTopic("", t.TopicID), t.Partitions)
		}
		assigned = "assigned=" + p.showPartitions(set, m.assigned)
		m.assigned = set
	}
	p.say(showCode(r.ErrorCode), nullableField("id", id), field("epoch", r.MemberEpoch, 0), field("interval", r.HeartbeatIntervalMillis, 0), assigned)
}

// qualifyRegex confines a pattern to the case's own topics.
func (p *player) qualifyRegex(pattern *string) *string {
	if pattern == nil || *pattern == "" || p.prefix == "" {
		return pattern
	}
	return new(p.prefix + "(?:" + *pattern + ")")
}

// showRegex shows nothing for the empty pattern, which is what Kafka gives for none.
func (p *player) showRegex(pattern *string) string {
	if pattern == nil {
		return "regex=null"
	}
	if inner, ok := strings.CutPrefix(*pattern, p.prefix+"(?:"); ok {
		return "regex=" + strings.TrimSuffix(inner, ")")
	}
	return field("regex", *pattern, "")
}
