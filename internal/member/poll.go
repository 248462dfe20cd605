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

// cursor is how far the member has got in a partition. The records from handled
// up to fetched are its buffer.
type cursor struct {
	topicID          [16]byte
	fetched, handled int64
	// committed is the last offset that the coordinator acknowledged.
	committed int64
	dropped   bool
}

// Until it is looked up, a cursor stands at one of ListOffsets' timestamps.
const logEnd, logStart = -1, -2

func (c *cursor) moveTo(offset int64) { c.fetched, c.handled, c.committed = offset, offset, offset }

// Poll fetches once from each leader, handles the records, and commits them.
func (m *Member) Poll(ctx context.Context) error {
	if err := m.cluster.refresh(ctx, m.config.MetadataRefresh); err != nil {
		return err
	}
	if err := m.loadCommitted(ctx); err != nil {
		return err
	}
	// One broker that fails does not keep what the others sent from being committed.
	failed := m.consume(ctx)
	if now := time.Now(); !now.Before(m.commitAt) {
		m.commitAt = now.Add(m.config.CommitInterval)
		return errors.Join(failed, m.commit(ctx))
	}
	return failed
}

// consume needs no coordinator. It fetches once the buffers are empty.
func (m *Member) consume(ctx context.Context) (err error) {
	cursors := maps.Clone(m.cursors)
	if m.has(HandlesAfterRevoke) {
		m.handle(m.revoked)
	}
	if m.has(KeepsFetchingRevoked) {
		maps.Copy(cursors, m.revoked)
	}
	defer m.handle(cursors)
	byLeader := map[string][]history.Partition{}
	for p, at := range cursors {
		if at.handled < at.fetched {
			return nil
		}
		if leader := m.cluster.leaders[p]; leader != "" && !at.dropped {
			byLeader[leader] = append(byLeader[leader], p)
		}
	}
	for _, leader := range slices.Sorted(maps.Keys(byLeader)) {
		if err := m.listOffsets(ctx, leader, byLeader[leader], cursors); err != nil {
			return err
		}
		err = errors.Join(err, m.fetch(ctx, leader, byLeader[leader], cursors, m.config.FetchWait/time.Duration(len(byLeader))))
	}
	return err
}

// handle works off the buffers, until a heartbeat is due.
func (m *Member) handle(cursors map[history.Partition]*cursor) {
	for _, p := range slices.SortedFunc(maps.Keys(cursors), history.Partition.Compare) {
		at := cursors[p]
		if m.config.Handle == nil {
			at.handled = at.fetched
		}
		for at.handled < at.fetched {
			began := time.Now()
			m.config.Handle(p, at.handled)
			at.handled++
			if now := time.Now(); now.After(m.beatAt) && now.Sub(began) > time.Millisecond && !m.has(SilentWhileBusy) {
				return
			}
		}
	}
}

func (m *Member) listOffsets(ctx context.Context, leader string, partitions []history.Partition, cursors map[history.Partition]*cursor) error {
	request := kmsg.NewPtrListOffsetsRequest()
	for _, t := range byTopic(slices.DeleteFunc(slices.Clone(partitions), func(p history.Partition) bool { return cursors[p].fetched >= 0 })) {
		topic := kmsg.ListOffsetsRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			at := cursors[history.Partition{Topic: t.Topic, Index: index}]
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: at.fetched})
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
			cursors[history.Partition{Topic: t.Topic, Index: p.Partition}].moveTo(p.Offset)
		}
	}
	return nil
}

func (m *Member) fetch(ctx context.Context, leader string, partitions []history.Partition, cursors map[history.Partition]*cursor, wait time.Duration) error {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes = millis(wait), 1
	for _, t := range byTopic(slices.DeleteFunc(partitions, func(p history.Partition) bool { return cursors[p].fetched < 0 })) {
		topic := kmsg.FetchRequestTopic{Topic: t.Topic}
		for _, index := range t.Indexes {
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition, p.FetchOffset, p.PartitionMaxBytes = index, cursors[history.Partition{Topic: t.Topic, Index: index}].fetched, 1<<20
			topic.Partitions = append(topic.Partitions, p)
		}
		request.Topics = append(request.Topics, topic)
	}
	reply, err := request.RequestWith(ctx, m.cluster.broker(leader))
	if err != nil {
		return err
	}
	failed := kerr.ErrorForCode(reply.ErrorCode)
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			partition := history.Partition{Topic: t.Topic, Index: p.Partition}
			switch err := kerr.ErrorForCode(p.ErrorCode); {
			case err == nil && !m.has(DiscardsBatches):
				m.read(partition, cursors[partition], p.RecordBatches)
			case !errors.Is(err, kerr.OffsetOutOfRange):
				failed = errors.Join(failed, err)
			case !m.has(IgnoresOutOfRange):
				cursors[partition].moveTo(logStart)
			}
		}
	}
	return failed
}

// read takes the whole batches sent into a cursor's buffer.
func (m *Member) read(p history.Partition, at *cursor, batches []byte) {
	const lengthEnd = 12 // a batch's length counts from after its offset and itself
	first := at.fetched
	for batch := new(kmsg.RecordBatch); len(batches) > 0 && batch.ReadFrom(batches) == nil; {
		at.fetched = batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
		batches = batches[lengthEnd+batch.Length:]
	}
	if at.fetched > first && m.config.OnRecords != nil {
		m.config.OnRecords(p, first, at.fetched-1)
	}
}
