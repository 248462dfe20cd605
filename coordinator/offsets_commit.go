package coordinator

import (
	"time"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// committer is the sender of an OffsetCommit or a TxnOffsetCommit.
type committer struct {
	group, member string
	instance      *string
	generation    int32
	retention     time.Duration
	knowsEpochs   bool // its version suits a KIP-848 member
	transactional bool
	producer      int64
}

// commit is one partition of a request, with where its answer goes.
type commit struct {
	partition
	offset Offset
	answer *code
}

// queueCommit keeps a partition for applyCommits if it exists, and else answers for it.
func (c *Coordinator) queueCommit(t *topic, missing code, index int32, o Offset, answer *code) {
	switch {
	case t == nil:
		*answer = missing
	case !hasPartition(t, index):
		*answer = unknownTopicOrPartition
	default:
		c.commits = append(c.commits, commit{partition{Topic: t, Index: int(index)}, o, answer})
	}
}

func (c *Coordinator) offsetCommit(node int32, r *kmsg.OffsetCommitRequest) *kmsg.OffsetCommitResponse {
	response := &kmsg.OffsetCommitResponse{Version: r.Version, Topics: make([]kmsg.OffsetCommitResponseTopic, len(r.Topics))}
	for i, asked := range r.Topics {
		t, missing := c.topics.find(asked.Topic, asked.TopicID, r.Version >= 10)
		answers := make([]kmsg.OffsetCommitResponseTopicPartition, len(asked.Partitions))
		response.Topics[i] = kmsg.OffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: answers}
		for j, p := range asked.Partitions {
			answers[j].Partition = p.Partition
			c.queueCommit(t, missing, p.Partition, Offset{p.Offset, p.LeaderEpoch, text(p.Metadata)}, &answers[j].ErrorCode)
		}
	}
	by := committer{
		group: r.Group, member: r.MemberID, instance: r.InstanceID, generation: r.Generation,
		retention: noRetention, knowsEpochs: r.Version >= 9,
	}
	if r.Version <= 4 {
		by.retention = fromMillis(r.RetentionTimeMillis)
	}
	c.applyCommits(node, &by, func(err code) code {
		if err == groupIDNotFound && r.Version < 9 {
			return illegalGeneration
		}
		return err
	})
	return response
}

func (c *Coordinator) txnOffsetCommit(node int32, r *kmsg.TxnOffsetCommitRequest) *kmsg.TxnOffsetCommitResponse {
	response := &kmsg.TxnOffsetCommitResponse{Version: r.Version, Topics: make([]kmsg.TxnOffsetCommitResponseTopic, len(r.Topics))}
	for i, asked := range r.Topics {
		t, missing := c.topics.find(asked.Topic, asked.TopicID, r.Version >= 6)
		answers := make([]kmsg.TxnOffsetCommitResponseTopicPartition, len(asked.Partitions))
		response.Topics[i] = kmsg.TxnOffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: answers}
		for j, p := range asked.Partitions {
			answers[j].Partition = p.Partition
			c.queueCommit(t, missing, p.Partition, Offset{p.Offset, p.LeaderEpoch, text(p.Metadata)}, &answers[j].ErrorCode)
		}
	}
	by := committer{
		group: r.Group, member: r.MemberID, instance: r.InstanceID, generation: r.Generation,
		retention: noRetention, knowsEpochs: true, transactional: true, producer: r.ProducerID,
	}
	c.applyCommits(node, &by, func(err code) code {
		switch {
		case r.Group == "":
			return invalidGroupID
		case r.Version < 6 && (err == groupIDNotFound || err == staleMemberEpoch):
			return illegalGeneration
		case r.Version < 2 && err == coordinatorLoading:
			return coordinatorNotAvailable
		}
		return err
	})
	return response
}

// applyCommits answers for the queued partitions. forVersion turns the group's
// verdict into what the request's version says.
func (c *Coordinator) applyCommits(node int32, by *committer, forVersion func(code) code) {
	commits := c.commits
	if len(commits) == 0 {
		return
	}
	g, err := c.route(node, by.group)
	switch {
	case err != none:
	case g == nil && by.generation >= 0:
		err = groupIDNotFound
	case g == nil:
	case g.classic != nil:
		err = g.classic.checkCommit(by)
	default:
		err = g.consumer.checkCommit(by, commits)
	}
	if err = forVersion(err); err == none && g == nil {
		g = c.addClassicGroup(by.group)
	}
	for _, one := range commits {
		switch {
		case err != none:
			*one.answer = err
		case c.tooLarge(one.offset.Metadata):
			*one.answer = offsetMetadataTooLarge
		case by.transactional:
			g.stageOffset(by.producer, one.partition, c.stamp(one.offset, by.retention))
		default:
			g.storeOffset(one.partition, c.stamp(one.offset, by.retention))
		}
	}
	clear(commits)
	c.commits = commits[:0]
}

// tooLarge measures metadata as Java does, in UTF-16 units.
func (c *Coordinator) tooLarge(metadata string) bool {
	limit := c.settings.maxMetadata
	return len(metadata) > limit && len(utf16.Encode([]rune(metadata))) > limit
}

func (by *committer) anonymous() bool {
	return by.generation < 0 && by.member == "" && by.instance == nil
}

func (g *classicGroup) checkCommit(by *committer) code {
	if by.generation < 0 && g.state == Empty || by.transactional && by.anonymous() {
		return none
	}
	m, err := g.current(by.member, by.instance, by.generation)
	switch {
	case err != none || by.transactional:
		return err
	case g.state == CompletingRebalance:
		return rebalanceInProgress
	}
	g.keepAlive(m)
	return none
}

func (m *consumerMember) staleCode() code {
	if m.speaksClassic() {
		return illegalGeneration
	}
	return staleMemberEpoch
}

func (g *consumerGroup) checkCommit(by *committer, commits []commit) code {
	if by.generation < 0 && g.members.Len() == 0 || by.transactional && by.anonymous() && by.generation == -1 {
		return none
	}
	m := g.members.Get(by.member)
	switch {
	case m == nil:
		return unknownMemberID
	case !m.speaksClassic() && !by.knowsEpochs:
		return unsupportedVersion
	case by.generation == m.epoch:
		return none
	case by.generation > m.epoch:
		return m.staleCode()
	}
	// An older epoch will do for partitions that the member has had since then.
	for _, one := range commits {
		held, found := findGrant(m.assigned, one.partition)
		if !found {
			held, found = findGrant(m.revoking, one.partition)
		}
		if (!found || held.epoch > by.generation) && !g.c.tooLarge(one.offset.Metadata) {
			return m.staleCode()
		}
	}
	return none
}
