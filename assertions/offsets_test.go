package assertions_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// then is a tale that begins with a settled group.
func then(rest func(s *story, a, b *actor)) func(*story, *actor, *actor) {
	return func(s *story, a, b *actor) { settled(s, a, b); rest(s, a, b) }
}

func TestAcknowledgedCommitsSurvive(t *testing.T) {
	tellTales(t, assertions.AcknowledgedCommitsSurvive(), []tale{
		{name: "read back", want: held, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9); a.read(0, 9) })},
		{name: "overwritten", want: coordinator, says: "returned 5", tell: then(func(_ *story, a, _ *actor) { a.commit(0, 5); a.commit(0, 9); a.read(0, 5) })},
		{name: "gone", want: coordinator, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9); a.read(0, -1) })},
		{name: "a negative offset is read back", want: held, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9); a.commit(0, -2); a.read(0, -2) })},
		{name: "refused yet stored", want: coordinator, tell: then(func(_ *story, a, _ *actor) { a.commitGetting(kerr.RebalanceInProgress, 0, 9); a.read(0, 9) })},
		{name: "a lost reply goes either way", want: held, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 5); lose(a.commit(0, 9)); a.read(0, 5); a.read(0, 9) })},
		{name: "deleted", want: held, tell: then(func(s *story, a, _ *actor) {
			a.commit(0, 9)
			s.coordinator("", history.Coordinator{Kind: history.OffsetsRemoved, Partitions: parts(0)})
			a.read(0, -1)
		})},
		{name: "a transaction counts from its end", want: held, tell: then(func(_ *story, a, _ *actor) { a.transact(5, true); a.transact(9, false); a.read(0, 5) })},
		{name: "an aborted offset shows", want: coordinator, tell: then(func(_ *story, a, _ *actor) { a.transact(5, true); a.transact(9, false); a.read(0, 9) })},
		{name: "an upstream cluster has a past", want: inconclusive, tell: then(func(s *story, a, _ *actor) { s.h.Header.Upstream = true; a.read(0, 7) })},
		{name: "never read", want: inconclusive, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9) })},
	})
}

func TestCommitsNeverRewind(t *testing.T) {
	overtaken := func(timeout history.Promises) func(*story, *actor, *actor) {
		return then(func(s *story, a, _ *actor) {
			s.h.Header.Promises.RequestTimeout = timeout.RequestTimeout
			late := a.commit(0, 5)
			s.wait(500 * ms)
			a.conn += 2
			a.commit(0, 9)
			late.Exchange.Faults, late.Exchange.Applied = []string{"hold"}, s.stamp()
			lose(s.answer(late, *late.Exchange.Reply))
		})
	}
	tellTales(t, assertions.CommitsNeverRewind(), []tale{
		{name: "rising and equal", want: held, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 5); a.commit(0, 9); a.commit(0, 9) })},
		{name: "an outdated retry", want: "a", says: "4 records would be read again", tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9); a.commit(0, 5) })},
		{name: "below what it read", want: "b", tell: then(func(s *story, a, b *actor) {
			a.commit(0, 9)
			s.round(a.gets(1), b.gets(0))
			b.read(0, 9)
			b.commit(0, 3)
		})},
		{name: "refused", want: held, hazard: assertions.HazardRewind, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 9); a.commitGetting(kerr.RebalanceInProgress, 0, 5) })},
		{name: "a reported seek", want: held, tell: then(func(_ *story, a, _ *actor) {
			a.commit(0, 9)
			a.act(history.Act{Kind: history.Sought, Partition: history.Partition{Topic: "t"}, Offset: 2})
			a.commit(0, 5)
		})},
		{name: "after an abort", want: held, tell: then(func(_ *story, a, _ *actor) { a.transact(9, false); a.transact(5, true) })},
		{name: "abandoned well inside its timeout", want: "a", says: "gave up", tell: overtaken(history.Promises{RequestTimeout: 10 * sec})},
		{name: "held past its timeout", want: held, hazard: assertions.HazardRewind, tell: overtaken(history.Promises{RequestTimeout: 400 * ms})},
		{name: "it may seek", want: inconclusive, says: "seeks", tell: then(func(s *story, a, _ *actor) { s.h.Header.Promises.Seeks = true; a.commit(0, 9); a.commit(0, 5) })},
	})
}

func TestNoRecordsSkipped(t *testing.T) {
	// handOver leaves t-0 committed at 10 of 20, and b its owner.
	handOver := func(s *story, a, b *actor) {
		settled(s, a, b)
		a.commit(0, 10)
		s.round(a.gets(1), b.gets(0))
		s.produce(0, 10)
	}
	tellTales(t, assertions.NoRecordsSkipped(), []tale{
		{name: "all fetched", want: held, tell: then(func(_ *story, a, _ *actor) { a.commit(0, 10) })},
		{name: "past what it was sent", want: "a", says: "offsets 10 to 11", tell: then(func(s *story, a, _ *actor) { s.produce(0, 5); a.commit(0, 12) })},
		{name: "past the log's end", want: "a", says: "log ends at 10", tell: then(func(_ *story, a, _ *actor) { a.commit(0, 11) })},
		{name: "starts beyond the stored offset", want: "b", says: "offsets 10 to 14", tell: func(s *story, a, b *actor) {
			handOver(s, a, b)
			b.read(0, 10)
			b.fetch(0, 15)
			b.commit(0, 20)
		}},
		{name: "was told to start there", want: coordinator, tell: func(s *story, a, b *actor) {
			handOver(s, a, b)
			b.read(0, 15)
			b.fetch(0, 15)
			b.commit(0, 20)
		}},
		{name: "the records were deleted", want: held, tell: func(s *story, a, b *actor) {
			handOver(s, a, b)
			s.topic(history.TopicChange{Kind: history.LogStartMoved, Incarnation: 1, LogStart: 15})
			b.read(0, 10)
			b.fetch(0, 15)
			b.commit(0, 20)
		}},
		{name: "an administrator's reset", want: held, tell: func(s *story, a, _ *actor) {
			s.tester(history.APIOffsetCommit, history.Request{Generation: -1, Partitions: data(0, 7)}, history.Reply{Partitions: data(0, 0)})
			s.round(a.gets(0, 1))
			a.read(0, 7)
			a.fetch(0, 7)
			a.commit(0, 10)
		}},
		{name: "reset to latest", want: held, hazard: assertions.HazardResetSkipped, tell: func(s *story, a, _ *actor) {
			s.round(a.gets(0, 1))
			a.read(0, -1)
			a.fetch(0, 10)
			s.produce(0, 2)
			a.fetch(0, 10)
			a.commit(0, 12)
		}},
		{name: "reset to latest against a promise", want: "a", tell: func(s *story, a, _ *actor) {
			s.h.Header.Promises.Reset = history.ResetEarliest
			s.round(a.gets(0, 1))
			a.fetch(0, 10)
		}},
		{name: "committed, and killed before processing", want: "a", says: "offsets 3 to 9", tell: then(func(_ *story, a, _ *actor) { a.process(0, 1, 2); a.commit(0, 10); a.crash() })},
		{name: "committed, and killed in its very first record", want: "a", says: "offsets 0 to 9", tell: then(func(_ *story, a, _ *actor) {
			a.act(history.Act{Kind: history.Promised, Promises: &history.Promises{}})
			a.act(history.Act{Kind: history.Promised, Promises: &history.Promises{ReportsProcessed: true}})
			a.commit(0, 10)
			a.crash()
		})},
		{name: "committed, and still processing", want: inconclusive, says: "not processed", tell: then(func(_ *story, a, _ *actor) { a.process(0, 1, 2); a.commit(0, 10) })},
		{name: "committed, and dropped", want: "a", says: "offset 1)", tell: then(func(s *story, a, _ *actor) { a.process(0, 2); a.commit(0, 3); s.wait(sec) })},
		{name: "at most once", want: inconclusive, tell: then(func(s *story, a, _ *actor) { s.h.Header.Promises.AtMostOnce = true; s.produce(0, 5); a.commit(0, 12) })},
	})
}

func TestRecordsAreProcessedOnce(t *testing.T) {
	tellTales(t, assertions.RecordsAreProcessedOnce(), []tale{
		{name: "once", want: held, tell: then(func(s *story, a, _ *actor) { s.h.Header.Promises.ProcessesOnce = true; a.process(0, 1) })},
		{name: "twice", want: "a", tell: then(func(s *story, a, _ *actor) { s.h.Header.Promises.ProcessesOnce = true; a.process(0, 0) })},
		{name: "not promised", want: inconclusive, hazard: assertions.HazardDuplicates, tell: then(func(_ *story, a, _ *actor) { a.process(0, 0) })},
	})
}

func TestCommitsCatchUp(t *testing.T) {
	periodic := func(rest func(*story, *actor, *actor)) func(*story, *actor, *actor) {
		return then(func(s *story, a, b *actor) {
			s.h.Header.Promises.CommitInterval = 100 * ms
			b.commit(1, 10)
			rest(s, a, b)
		})
	}
	onRevoke := func(offset int64) func(*story, *actor, *actor) {
		return then(func(s *story, a, b *actor) {
			s.h.Header.Promises.CommitsOnRevoke = true
			a.process(0, 1, 2)
			a.commit(0, offset)
			s.round(a.gets(1), b.gets(0))
		})
	}
	tellTales(t, assertions.CommitsCatchUp(), []tale{
		{name: "caught up", want: held, tell: periodic(func(s *story, a, _ *actor) { a.commit(0, 10); s.wait(2 * sec) })},
		{name: "a failed commit is never retried", want: "a", says: "still -1", hazard: assertions.HazardStuck, tell: periodic(func(s *story, a, _ *actor) {
			a.commitGetting(kerr.CoordinatorLoadInProgress, 0, 10)
			s.wait(2 * sec)
		})},
		{name: "only what it processed", want: held, tell: periodic(func(s *story, a, _ *actor) { a.process(0, 1); a.commit(0, 2); s.wait(2 * sec) })},
		{name: "commits on revoke", want: held, tell: onRevoke(3)},
		{name: "does not commit on revoke", want: "a", says: "processed offset 2", tell: onRevoke(1)},
		{name: "no promise", want: inconclusive, says: "commit_interval", tell: then(func(s *story, _, _ *actor) { s.wait(10 * sec) })},
	})
}
