package assertions

import (
	"cmp"
	"slices"
	"time"

	"example.com/fakebroker/assertions/internal/replay"
)

// AcknowledgedCommitsSurvive checks that OffsetFetch returns the latest
// acknowledged commit, or one that was concurrent or undecided, and never one
// that was refused or overwritten. It blames the coordinator.
func AcknowledgedCommitsSurvive() Check {
	return Check{"acknowledged-commits-survive", RowNoLostCommits, func(q *Inquiry) {
		for _, g := range q.groups() {
			for _, s := range g.Slots {
				if len(s.Reads) > 0 && s.Topic.Incarnation == 1 && s.Topic.To == replay.Never {
					judgeRegister(q, s)
				} else if len(s.Reads) > 0 {
					judgeRecreated(q, s)
				}
			}
		}
		if q.outcome.Cases == 0 {
			q.Skip("no offset was read after a commit")
		}
	}}
}

// write is a value that the stored offset may have taken.
type write struct {
	offset int64
	// Span holds the moment that decides its order among the writes. It may be
	// read from visible on.
	replay.Span
	visible time.Duration
	// acknowledged is when its client could have been told so, or Never.
	acknowledged time.Duration
	plain        bool // not a transaction's
	commit       *replay.Commit
}

func writesOf(s *replay.Slot) []write {
	writes := make([]write, 0, len(s.Commits)+len(s.Erasures))
	for _, c := range s.Commits {
		if c.Effect != replay.Accepted && c.Effect != replay.Undecided || c.Decided == nil {
			continue
		}
		// Any negative offset means "none"; KafkaJS commits -2 to reset a partition.
		w := write{max(c.Offset, -1), replay.Span{From: c.Event.Exchange.Applied, To: replay.Never}, c.Decided.Exchange.Applied, replay.Never, c.Ended == c.Event, c}
		if c.Told == replay.Accepted && c.Effect == replay.Accepted {
			w.To, w.acknowledged = c.Event.Exchange.Answered, c.Ended.Exchange.Answered
		}
		writes = append(writes, w)
	}
	for _, erased := range s.Erasures {
		// Behind a proxy it took effect a little after it was passed on.
		writes = append(writes, write{-1, replay.Span{From: erased, To: erased + s.Group.Bounds.Grace}, erased, replay.Never, false, nil})
	}
	slices.SortFunc(writes, func(a, b write) int { return cmp.Compare(a.visible, b.visible) })
	return writes
}

// register replays one stored offset. A read is legal if some write of its
// value was not over before the latest acknowledged write began.
type register struct {
	// Of the writes still to come, those of an offset that some read returned, and all that were acknowledged.
	writes, acknowledged []*write
	lastOver             map[int64]time.Duration
	// latest is the acknowledged write that began last; latestPlain leaves out
	// transactions, which only a read that requires stability must see.
	latest, latestPlain write
}

func newRegister(s *replay.Slot) *register {
	returned := map[int64]bool{}
	for _, read := range s.Reads {
		returned[max(read.Offset, -1)] = true
	}
	writes := writesOf(s)
	r := &register{acknowledged: make([]*write, 0, len(writes)), lastOver: map[int64]time.Duration{-1: 0}}
	for i := range writes {
		w := &writes[i]
		if returned[w.offset] {
			r.writes = append(r.writes, w)
		}
		if w.acknowledged != replay.Never {
			r.acknowledged = append(r.acknowledged, w)
		}
	}
	slices.SortFunc(r.acknowledged, func(a, b *write) int { return cmp.Compare(a.acknowledged, b.acknowledged) })
	return r
}

func (r *register) advance(read *replay.Event) {
	for ; len(r.writes) > 0 && r.writes[0].visible < read.Exchange.Answered; r.writes = r.writes[1:] {
		w := r.writes[0]
		r.lastOver[w.offset] = max(r.lastOver[w.offset], w.To)
	}
	for ; len(r.acknowledged) > 0 && r.acknowledged[0].acknowledged < read.Exchange.Applied; r.acknowledged = r.acknowledged[1:] {
		w := *r.acknowledged[0]
		if w.From > r.latest.From {
			r.latest = w
		}
		if w.From > r.latestPlain.From && w.plain {
			r.latestPlain = w
		}
	}
}

func judgeRegister(q *Inquiry, s *replay.Slot) {
	upstream := q.facts.model.Upstream
	r := newRegister(s)
	reads := slices.SortedFunc(slices.Values(s.Reads), func(a, b replay.Read) int { return cmp.Compare(a.Event.Exchange.Applied, b.Event.Exchange.Applied) })
	for _, read := range reads {
		r.advance(read.Event)
		latest := r.latestPlain
		if read.Event.Exchange.Request.RequireStable {
			latest = r.latest
		}
		over, written := r.lastOver[max(read.Offset, -1)]
		f := at(s, read.Event.Exchange.Answered, coordinatorsFault, read.Event)
		switch {
		case written && over >= latest.From:
			if r.latest.commit != nil {
				q.Pass()
			}
		case upstream && (!written || latest.commit == nil):
			r.lastOver[read.Offset] = read.Event.At // from before the history, or by another way in
		case latest.commit == nil:
			if i := slices.IndexFunc(s.Commits, func(c *replay.Commit) bool { return c.Offset == read.Offset }); i >= 0 && s.Commits[i].Event.At < f.At {
				f.Evidence = append(f.Evidence, s.Commits[i].Event)
			}
			q.convict(f.saying("A read of %s returned offset %d, which no accepted commit had stored.", s.Partition, read.Offset))
		default:
			f.Evidence = append(f.Evidence, latest.commit.Event, latest.commit.Ended)
			q.convict(f.saying("The commit of offset %d was acknowledged, and a later read of %s returned %d.", latest.offset, s.Partition, read.Offset))
		}
	}
}

// judgeRecreated leaves out the reads of a topic that was deleted meanwhile,
// and all of them if a commit by name may have been meant for another incarnation.
func judgeRecreated(q *Inquiry, s *replay.Slot) {
	sure := *s
	sure.Reads = slices.DeleteFunc(slices.Clone(s.Reads), func(r replay.Read) bool {
		return r.Event.At < s.Topic.From || r.Event.Until() > s.Topic.To-s.Group.Bounds.Grace
	})
	if s.Topic.Incarnation > 1 && (len(s.Commits) == 0 || s.Commits[0].Event.At < s.Topic.From) {
		return
	}
	if s.Topic.Incarnation > 1 {
		sure.Reads = slices.DeleteFunc(sure.Reads, func(r replay.Read) bool { return r.Event.At < s.Commits[0].Event.Until() })
	}
	judgeRegister(q, &sure)
}
