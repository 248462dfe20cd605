package assertions

import (
	"fmt"
	"time"

	"example.com/fakebroker/assertions/internal/replay"
)

// PausesAreBounded checks that no partition goes unfetched through a rebalance
// for more calm time than the group's own timings explain.
func PausesAreBounded() Check { return MaxPause(0) }

// MaxPause is [PausesAreBounded] with a budget of your own, which counts all
// time, faults included. It replaces that check: append it to [Defaults]. Zero
// means no budget.
func MaxPause(budget time.Duration) Check {
	return Check{"pauses-are-bounded", RowBoundedPauses, func(q *Inquiry) {
		for _, g := range q.groups() {
			if !q.canSeeAssignments(g) || budget <= 0 && !q.canProgress(g) {
				continue
			}
			judged := map[*replay.Rebalance]bool{}
			for _, s := range g.Slots {
				for _, pause := range s.Pauses {
					if pause.Rebalance != nil {
						judged[pause.Rebalance] = true
						judgePause(q, s, pause, budget)
					}
				}
			}
			passUnpaused(q, g, judged, budget)
		}
		if q.outcome.Cases == 0 {
			q.Skip("no rebalance came between fetches")
		}
	}}
}

// passUnpaused counts the rebalances that the group fetched straight through.
func passUnpaused(q *Inquiry, g *replay.Group, judged map[*replay.Rebalance]bool, budget time.Duration) {
	served := replay.Span{From: replay.Never}
	for _, s := range g.Slots {
		if len(s.Served) == 0 {
			continue
		}
		served = replay.Span{From: min(served.From, s.Served[0].From), To: max(served.To, replay.Last(s.Served).To)}
		for _, r := range s.Readers {
			if !r.Client.Tester && !q.canSeeFetches(r.Client) {
				if budget > 0 {
					q.unsettled = unattributable(r.Client)
				}
				return
			}
		}
	}
	for _, r := range g.Rebalances {
		if !judged[r] && served.From < r.From && r.To < served.To {
			q.Pass()
		}
	}
}

func judgePause(q *Inquiry, s *replay.Slot, p replay.Pause, budget time.Duration) {
	g, attributable := s.Group, true
	for _, t := range []*replay.Tenure{p.Before, p.After, s.TenureAt(p.To - 1)} {
		if t == nil {
			continue
		}
		client := t.Claim.Consumer.Client
		if client.Promises(p.From).Pauses && !client.Tester {
			q.Skip("%s may leave its partitions unread (pauses)", client.Name)
		}
		if client.Promises(p.From).Pauses || client.Blind || t.Claim.Reader.Paused.Touches(p.Span) || t.Claim.Life.Knew(s.Topic) {
			return
		}
		// Several members' fetches can only make a pause look shorter than it was.
		attributable = q.canSeeFetches(client) && attributable
	}
	failed := q.outcome.Failed
	if budget > 0 {
		judgeBudget(q, s, p, budget)
	} else {
		judgeDerivedBound(q, s, p)
	}
	if p.Before.Claim.Consumer.Client.Promises(p.From).FetchesThroughRebalances && q.outcome.Failed == failed {
		judgeKept(q, s, p)
	}
	switch {
	case q.outcome.Failed > failed:
	case p.After == nil:
		q.Skip("the run ended with %s paused for %s, within its bound; wait for group %s to settle first", s.Partition, rounded(p.Length()), g.Name)
	case attributable:
		q.Pass()
	}
}

func pauseFinding(s *replay.Slot, p replay.Pause, when time.Duration, debt replay.Debt) Finding {
	f := at(s, when, blameDebtor(debt), debt.Event, replay.Last(replay.Before(p.Before.Claim.Reader.Named, p.From, replay.EventTime)))
	if rounds := p.Rebalance.Rounds; len(rounds) > 0 {
		f.Evidence = append(f.Evidence, rounds[0].Event)
	}
	if p.After != nil {
		f.Evidence = append(f.Evidence, replay.Last(replay.Before(p.After.Claim.Reader.Named, p.To+1, replay.EventTime)))
	}
	return f.cured(cureFor(debt))
}

func pauseLength(s *replay.Slot, p replay.Pause) string {
	if p.After == nil {
		return fmt.Sprintf("%s was paused for %s and never resumed", s.Partition, rounded(p.Length()))
	}
	return fmt.Sprintf("%s was paused for %s", s.Partition, rounded(p.Length()))
}

func judgeBudget(q *Inquiry, s *replay.Slot, p replay.Pause, budget time.Duration) {
	if p.Length() > budget {
		debt := s.Culprit(p.Span)
		q.convict(pauseFinding(s, p, p.From+budget, debt).saying("%s, over the budget of %s. %s", pauseLength(s, p), budget, waitedFor(debt)))
	}
}

func judgeDerivedBound(q *Inquiry, s *replay.Slot, p replay.Pause) {
	g := s.Group
	limit := replay.Limit{Time: g.Bounds.Settle + g.Bounds.Resume, Settling: true}
	for wait := range unreadable(s, nil).Gaps(p.Span) {
		lapse, overdue := g.Calm.Overdue(wait, limit)
		if !overdue {
			continue
		}
		if debt := s.Culprit(lapse.Span); isShown(debt, lapse.Clip(debt.Span)) {
			q.convict(pauseFinding(s, p, lapse.Due, debt).timed(g).
				saying("%s, %s of it in calm; the bound is %s. %s", pauseLength(s, p), rounded(lapse.Length()), rounded(lapse.Due-lapse.From), waitedFor(debt)))
			return
		}
	}
}

// judgeKept holds an owner to its promise for a partition that it kept throughout.
func judgeKept(q *Inquiry, s *replay.Slot, p replay.Pause) {
	g, kept := s.Group, p.Before
	if kept.Revoking || kept.Grant.Member.Style == replay.Eager {
		return
	}
	for wait := range unreadable(s, nil).Gaps(p.Clip(kept.Span)) {
		if lapse, overdue := g.Calm.Overdue(wait, g.Bounds.Resuming(0)); overdue && kept.Claim.Consumer.Shown(lapse.Span) {
			q.convict(pauseFinding(s, p, lapse.Due, replay.Debt{Member: kept.Grant.Member}).
				saying("%s kept %s through a rebalance, but did not fetch it for %s.", kept.Claim.Consumer.Client.Name, s.Partition, rounded(wait.Length())).
				resting("it fetches through rebalances", "fetches_through_rebalances=false").cured("Go on fetching the partitions that are not being revoked."))
			return
		}
	}
}

// unreadable is when a partition had no leader, or a client that was running
// before it got one, or came to be, may not have known of it.
func unreadable(s *replay.Slot, life *replay.Life) (spans replay.Spans) {
	refresh := s.Group.Bounds.MetadataRefresh
	if born := s.Born(); life != nil && born > life.From {
		spans.Add(replay.Span{From: born, To: born + refresh})
	}
	for _, outage := range s.Leaderless {
		if life == nil || life.From < outage.To {
			spans.Add(replay.Span{From: outage.From, To: outage.To + refresh})
		}
	}
	return spans
}
