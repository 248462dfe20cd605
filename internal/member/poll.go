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

// fromLogStart is the position of a partition that has no committed offset.
const fromLogStart = -1

// Poll fetches once from each leader, and commits what it read.
func (m *Member) Poll(ctx context.Context) error {
	if err := errors.Join(m.cluster.refresh(ctx, m.config.MetadataRefresh), m.loadCommitted(ctx)); err != nil {
		return err
	}
	byLeader := map[string][]history.Partition{}
	for _, p := range m.owned {
		if leader := m.cluster.leaders[p]; leader != "" {
			byLeader[leader] = append(byLeader[leader], p)
		}
	}
	for leader, partitions := range byLeader {
		if err := m.findLogStarts(ctx, leader, partitions); err != nil {
			return err
		}
		if err := m.fetch(ctx, leader, partitions, m.config.Heartbeat/time.Duration(len(byLeader))); err != nil {
			return err
		}
	}
	return m.commit(ctx)
}

func (m *Member) loadCommitted(ctx context.Context) error {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = m.config.Group
	for _, t := range byTopic(slices.DeleteFunc(m.Owned(), func(p history.Partition) bool { _, known := m.positions[p]; return known })) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: t.Topic, Partitions: t.Indexes})
	}
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := request.RequestWith(ctx, m.cluster.group())
	if err != nil {
		return err
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
			m.positions[history.Partition{Topic: t.Topic, Index: p.Partition}] = p.Offset
		}
	}
	return kerr.ErrorForCode(reply.ErrorCode)
}

func (m *Member) findLogStarts(ctx context.Context, leader string, partitions []history.Partition) error {
	const earliest = -2
	request := kmsg.NewPtrListOffsetsRequest()
	for _, t := range byTopic(slices.DeleteFunc(slices.Clone(partitions), func(p history.Partition) bool { return m.positions[p] != fromLogStart })) {
		topic := kmsg.ListOffsetsRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: earliest})
		}
		request.Topics = append(request.Topics, topic)
	}
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := request.RequestWith(ctx, m.cluster.broker(leader))
	if err != nil {
		return err
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
			m.positions[history.Partition{Topic: t.Topic, Index: p.Partition}] = p.Offset
		}
	}
	return nil
}

func (m *Member) fetch(ctx context.Context, leader string, partitions []history.Partition, wait time.Duration) error {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes = millis(wait), 1
	for _, t := range byTopic(partitions) {
		topic := kmsg.FetchRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition, p.FetchOffset, p.PartitionMaxBytes = index, m.positions[history.Partition{Topic: t.Topic, Index: index}], 1<<20
			topic.Partitions = append(topic.Partitions, p)
		}
		request.Topics = append(request.Topics, topic)
	}
	reply, err := request.RequestWith(ctx, m.cluster.broker(leader))
	if err != nil {
		return err
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			partition := history.Partition{Topic: t.Topic, Index: p.Partition}
			switch err := kerr.ErrorForCode(p.ErrorCode); {
			case errors.Is(err, kerr.OffsetOutOfRange):
				m.positions[partition] = fromLogStart
				delete(m.uncommitted, partition)
			case err != nil:
				return err
			}
			m.read(partition, p.RecordBatches)
		}
	}
	return kerr.ErrorForCode(reply.ErrorCode)
}

// read moves a position past the whole batches sent.
func (m *Member) read(p history.Partition, batches []byte) {
	const lengthEnd = 12 // a batch's length counts from after its offset and itself
	first := m.positions[p]
	for batch := new(kmsg.RecordBatch); len(batches) > 0 && batch.ReadFrom(batches) == nil; {
		m.positions[p], m.uncommitted[p] = batch.FirstOffset+int64(batch.LastOffsetDelta)+1, true
		batches = batches[lengthEnd+batch.Length:]
	}
	if m.positions[p] > first && m.config.OnRecords != nil {
		m.config.OnRecords(p, first, m.positions[p]-1)
	}
}

// commit stores the positions that moved. Being fenced is no error here: the
// next heartbeat learns of it.
func (m *Member) commit(ctx context.Context) error {
	if len(m.uncommitted) == 0 {
		return nil
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = m.config.Group, m.id, m.instance(), m.generation
	for _, t := range byTopic(slices.Collect(maps.Keys(m.uncommitted))) {
		topic := kmsg.OffsetCommitRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			p := history.Partition{Topic: t.Topic, Index: index}
			offset := m.positions[p]
			if m.config.Commit != nil {
				offset = m.config.Commit(p, offset)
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
		for _, p := range t.Partitions {
			switch code := history.ErrorCode(p.ErrorCode); {
			case code == 0:
				delete(m.uncommitted, history.Partition{Topic: t.Topic, Index: p.Partition})
			case !code.Is(kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.StaleMemberEpoch, kerr.FencedMemberEpoch):
				return kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return nil
}
