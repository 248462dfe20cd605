package member

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// loadCommitted gives a cursor to each partition that is new, or whose topic is.
func (m *Member) loadCommitted(ctx context.Context) error {
	maps.DeleteFunc(m.cursors, func(p history.Partition, at *cursor) bool { return at.topicID != m.cluster.topicIDs[p.Topic] })
	unknown := slices.DeleteFunc(m.Owned(), func(p history.Partition) bool { return m.cursors[p] != nil })
	if len(unknown) == 0 {
		return nil
	}
	err := m.fetchOffsets(ctx, unknown)
	if err != nil && (m.has(DropsAfterFailedLookup) || m.has(ResetsAfterFailedLookup)) {
		m.startAt(unknown[0], logEnd).dropped = m.has(DropsAfterFailedLookup)
	}
	return err
}

func (m *Member) startAt(p history.Partition, offset int64) *cursor {
	at := &cursor{topicID: m.cluster.topicIDs[p.Topic]}
	at.moveTo(offset)
	m.cursors[p] = at
	return at
}

func (m *Member) fetchOffsets(ctx context.Context, partitions []history.Partition) error {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = m.config.Group
	for _, t := range byTopic(partitions) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: t.Topic, Partitions: t.Indexes})
	}
	reply, err := request.RequestWith(ctx, m.cluster.group())
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(reply.ErrorCode); err != nil {
		return err
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
			if p.Offset < 0 {
				p.Offset = logStart
			}
			m.startAt(history.Partition{Topic: t.Topic, Index: p.Partition}, p.Offset)
		}
	}
	return nil
}

func (m *Member) commitToRelease(ctx context.Context) error {
	if m.has(SkipsCommitOnRevoke) {
		return nil
	}
	return m.commit(ctx)
}

// commit stores the positions that moved.
func (m *Member) commit(ctx context.Context) error {
	offsets := map[history.Partition]int64{}
	for p, at := range m.cursors {
		offset := at.handled
		if m.has(CommitsPrefetched) {
			offset = at.fetched
		}
		if offset > at.committed {
			offsets[p] = offset
		}
		if m.has(TrustsSentCommits) {
			at.committed = offset
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	if m.has(CommitsRevoked) {
		for p, at := range m.revoked {
			offsets[p] = at.handled
		}
	}
	err := m.store(ctx, offsets)
	switch outdated := m.outdated; {
	case !m.has(RetriesOutdatedCommit):
	case err != nil:
		m.outdated = offsets
	case m.hasCommittedPast(outdated):
		m.outdated = nil
		return m.store(ctx, outdated)
	}
	return err
}

func (m *Member) hasCommittedPast(offsets map[history.Partition]int64) bool {
	for p, offset := range offsets {
		if at := m.cursors[p]; at != nil && at.committed > offset {
			return true
		}
	}
	return false
}

// store sends one commit. Being fenced is no error here: it brings forward the
// next heartbeat, which learns of it.
func (m *Member) store(ctx context.Context, offsets map[history.Partition]int64) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = m.config.Group, m.id, m.instance(), m.generation
	for _, t := range byTopic(slices.Collect(maps.Keys(offsets))) {
		topic := kmsg.OffsetCommitRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			p := history.Partition{Topic: t.Topic, Index: index}
			offset := offsets[p]
			if m.config.Commit != nil {
				offset = m.config.Commit(p, offset)
			}
			if m.has(CommitsOneTooMany) {
				offset++
			}
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: index, Offset: offset, Timestamp: -1, LeaderEpoch: -1})
		}
		request.Topics = append(request.Topics, topic)
	}
	reply, err := request.RequestWith(ctx, m.cluster.group())
	if err != nil {
		return err
	}
	for _, t := range reply.Topics {
		for _, result := range t.Partitions {
			p := history.Partition{Topic: t.Topic, Index: result.Partition}
			switch code, at := history.ErrorCode(result.ErrorCode), m.cursors[p]; {
			case code == 0 && at != nil:
				at.committed = max(at.committed, offsets[p])
			case !code.Is(kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.StaleMemberEpoch, kerr.FencedMemberEpoch):
				err = errors.Join(err, kerr.ErrorForCode(result.ErrorCode))
			case !m.has(IgnoresRefusedCommits):
				m.beatAt = time.Time{}
			}
		}
	}
	return err
}
