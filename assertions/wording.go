package assertions

import (
	"fmt"
	"time"

	"example.com/fakebroker/assertions/internal/replay"
	"example.com/fakebroker/history"
)

// This file holds the phrases that findings share.

var coordinatorsFault = Blame{Coordinator: true}

func blameMember(m *replay.Member) Blame { return Blame{Client: m.Client.Name, Member: m.ID} }

func blameClaimant(c *replay.Claim) Blame {
	return Blame{Client: c.Consumer.Client.Name, Member: c.Member}
}

func blameDebtor(d replay.Debt) Blame {
	switch {
	case d.Member != nil:
		return blameMember(d.Member)
	case d.Consumer != nil:
		return Blame{Client: d.Consumer.Client.Name}
	}
	return coordinatorsFault
}

// isShown reports whether a debtor had its chance to act. The coordinator always has.
func isShown(d replay.Debt, during replay.Span) bool {
	if d.Member == nil && d.Consumer == nil {
		return true
	}
	c := d.Debtor()
	return c != nil && !c.Client.Tester && c.Shown(during)
}

func waitedFor(d replay.Debt) string {
	if m := d.Member; m != nil && m.Cause == history.CauseSessionTimeout && d.To >= m.To {
		return fmt.Sprintf("The group waited longest for the session of %s to time out.", m.Client.Name)
	}
	return fmt.Sprintf("The group waited longest for %s to %s.", blameDebtor(d), d.Step)
}

func cureFor(d replay.Debt) string {
	switch d.Step {
	case replay.StepRejoin:
		return "Poll often enough to notice a rebalance: take fewer records per poll, and keep revoke callbacks short."
	case replay.StepAssign:
		return "The leader must send SyncGroup, even when a topic is unknown or has no leader."
	case replay.StepRelease:
		return "Finish revoking promptly, then rejoin or report the smaller assignment."
	case replay.StepTakeUp:
		return "Fetch every assigned partition, and retry what fails on the way. If the client died, shorten its session timeout."
	case replay.StepInclude:
		return "The leader must assign all partitions of every member's topics, and rejoin when any of those topics changes."
	case replay.StepRound:
		return "Kafka does this to any client. Have a static member ask for one rebalance after it restarts, as Java's enforceRebalance does."
	case replay.StepJoin:
		return "Keep retrying the join, and look the coordinator up again after an error."
	}
	return ""
}

func coordinatorCure(upstream bool) string {
	if upstream {
		return "None in the client. Look in the brokers' logs at this time, for a truncation or an unclean election in __consumer_offsets."
	}
	return "None in the client. Unless docs/trust.md lists it as Kafka's own, this is a bug in fakebroker: report it with the history."
}

// at begins a finding about a partition.
func at(s *replay.Slot, when time.Duration, blame Blame, evidence ...*history.Event) Finding {
	return Finding{Group: s.Group.Name, Partition: s.Partition, At: when, Blame: blame, Evidence: evidence}
}

func (f Finding) saying(format string, args ...any) Finding {
	f.Summary = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) cured(cure string) Finding { f.Cure = cure; return f }

func (f Finding) as(kind string) Finding { f.Kind = kind; return f }

// resting names the promise that a violation rests on, and the setting that withdraws it.
func (f Finding) resting(promise, setting string) Finding {
	f.Promise = fmt.Sprintf("%s; if that is not so, promise %s", promise, setting)
	return f
}

// timed is resting for a violation of a bound.
func (f Finding) timed(g *replay.Group) Finding {
	return f.resting(fmt.Sprintf("clients poll at least every %s and back off for at most %s", rounded(g.Bounds.PollGap), rounded(g.Bounds.Backoff)), "a longer poll_gap or backoff")
}

// rounded keeps the digits that a reader needs.
func rounded(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// offsets words a range of them.
func offsets(r replay.Range) string {
	if r.Length() == 1 {
		return fmt.Sprintf("offset %d", r.From)
	}
	return fmt.Sprintf("offsets %d to %d", r.From, r.To-1)
}
