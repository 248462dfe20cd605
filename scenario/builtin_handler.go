package scenario

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/history"
)

type recordID struct {
	history.Partition
	offset int64
}

func partitionOf(r *kgo.Record) history.Partition {
	return history.Partition{Topic: r.Topic, Index: r.Partition}
}

// consume handles one batch, and commits in the client's style.
func (m *membership) consume(ctx context.Context, records []*kgo.Record) {
	alive := m.client.Context()
	if m.Commit == CommitBeforeProcessing {
		m.offsets.advance(records...)
		m.offsets.commit(alive, m.client.CommitOffsetsSync)
	}
	// These styles have committed the batch, or will, so a clean stop finishes it.
	if m.Commit == CommitBeforeProcessing || m.Commit == CommitAutoOnDelivery {
		ctx = alive
	}
	if m.Workers > 1 {
		m.handleTogether(ctx, records)
	} else {
		m.handleInOrder(ctx, records)
	}
	m.commitBatch()
}

func (m *membership) commitBatch() {
	switch {
	case m.overdue.Load():
	case m.Commit == CommitSync:
		m.offsets.commit(m.client.Context(), m.client.CommitOffsetsSync)
	case m.Commit == CommitAsync, m.Commit == CommitAsyncThenSync:
		m.offsets.commit(m.client.Context(), m.client.CommitOffsets)
	}
}

// finished makes a record, and all before it, fit to be committed.
func (m *membership) finished(r *kgo.Record) {
	switch m.Commit {
	case CommitAuto:
		m.client.MarkCommitRecords(r)
	case CommitSync, CommitAsync, CommitAsyncThenSync:
		m.offsets.advance(r)
	}
}

// handleInOrder stops a partition at a record that fails, and fetches it again.
func (m *membership) handleInOrder(ctx context.Context, records []*kgo.Record) {
	failed := offsetMap{}
	for _, r := range records {
		if _, stopped := failed[r.Topic][r.Partition]; stopped || ctx.Err() != nil {
			continue
		}
		if m.handle(r) {
			m.finished(r)
		} else {
			failed.set(partitionOf(r), kgo.EpochOffset{Epoch: -1, Offset: r.Offset})
		}
	}
	if len(failed) > 0 && !m.overdue.Load() {
		m.client.SetOffsets(failed)
		for topic, offsets := range failed {
			for index, to := range offsets {
				m.env.Report(history.Act{Kind: history.Sought, Partition: history.Partition{Topic: topic, Index: index}, Offset: to.Offset})
			}
		}
		_ = sleep(ctx, m.env.retryBackoff())
	}
}

// handleTogether hands a batch to a pool, whose workers finish in any order and
// retry a record in place.
func (m *membership) handleTogether(ctx context.Context, records []*kgo.Record) {
	queue, done := make(chan *kgo.Record, len(records)), make(chan *kgo.Record, len(records))
	waiting := map[history.Partition][]*kgo.Record{}
	for _, r := range records {
		queue <- r
		waiting[partitionOf(r)] = append(waiting[partitionOf(r)], r)
	}
	close(queue)
	var pool sync.WaitGroup
	for range min(m.Workers, len(records)) {
		pool.Go(func() {
			for r := range queue {
				for ctx.Err() == nil {
					if m.handle(r) {
						done <- r
						break
					}
					_ = sleep(ctx, m.env.retryBackoff())
				}
			}
		})
	}
	go func() { pool.Wait(); close(done) }()

	handled := map[*kgo.Record]bool{}
	for r := range done {
		if handled[r] = true; m.CommitHighest {
			m.finished(r)
		}
		rest := waiting[partitionOf(r)]
		for ; len(rest) > 0 && handled[rest[0]]; rest = rest[1:] {
			m.finished(rest[0])
		}
		if waiting[partitionOf(r)] = rest; len(done) == 0 {
			m.commitBatch()
		}
	}
}

// handle tries a record once, and reports whether the consumer is done with it.
func (m *membership) handle(r *kgo.Record) bool {
	m.env.instance.work()
	copyTo := m.Output
	if m.failOn != nil && m.failOn.Match(r.Value) {
		if !m.givesUp(r) {
			return false
		}
		if copyTo = m.DeadLetter; copyTo == "" {
			return true
		}
	}
	if copyTo != "" {
		duplicate := &kgo.Record{Topic: copyTo, Key: r.Key, Value: r.Value, Headers: slices.Clone(r.Headers)}
		if m.client.ProduceSync(m.client.Context(), duplicate).FirstErr() != nil {
			return false
		}
	}
	m.env.instance.processed(partitionOf(r), r.Offset)
	return true
}

func (a *application) givesUp(r *kgo.Record) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := recordID{partitionOf(r), r.Offset}
	a.tries[id]++
	return a.Tries > 0 && a.tries[id] >= a.Tries
}

func (m *membership) transactionOptions() []kgo.Opt {
	id := m.Group + "-" + cmp.Or(m.InstanceID, m.Name)
	return []kgo.Opt{kgo.TransactionalID(id), kgo.TransactionTimeout(m.env.RebalanceTimeout)}
}

// transact copies a batch and commits its offsets, or aborts and reads it again.
func (m *membership) transact(records []*kgo.Record) error {
	if len(records) == 0 {
		return nil
	}
	m.client.AllowRebalance() // The session aborts if one happens.
	if err := m.transactions.Begin(); err != nil {
		return err
	}
	whole := !slices.ContainsFunc(records, func(r *kgo.Record) bool { return !m.handle(r) })
	_, err := m.transactions.End(m.client.Context(), kgo.TransactionEndTry(whole))
	if !whole {
		_ = sleep(m.client.Context(), m.env.retryBackoff())
	}
	return err
}
