package assertions

import (
	"example.com/fakebroker/assertions/internal/replay"
)

func spanOf(s replay.Span, end replay.Time) Span {
	return Span{From: min(s.From, end), To: min(s.To, end), Open: s.To >= end}
}

func draw(m *replay.Model) *Timeline {
	t := &Timeline{End: m.End, Groups: []GroupTimeline{}}
	for _, g := range m.Groups {
		t.Groups = append(t.Groups, drawGroup(g, m.End, drawSlot))
	}
	for _, f := range m.Faults {
		e := f.Injected
		span := FaultSpan{
			Span: spanOf(f.Span, m.End), Name: e.Fault.Name, Effect: e.Fault.Effect, Description: e.Fault.Description,
			Client: e.Client, Group: e.Group, Optional: e.Fault.Optional,
		}
		for _, hit := range f.Hits {
			span.Hits = append(span.Hits, hit.At)
		}
		t.Faults = append(t.Faults, span)
	}
	return t
}

func drawGroup(g *replay.Group, end replay.Time, drawSlot func(*replay.Slot, replay.Time) PartitionTimeline) GroupTimeline {
	t := GroupTimeline{Name: g.Name}
	for _, s := range g.Slots {
		if isShownSlot(s) {
			t.Partitions = append(t.Partitions, drawSlot(s, end))
		}
	}
	for _, member := range g.Members {
		t.Members = append(t.Members, drawMember(member, end))
	}
	for _, r := range g.Rounds {
		t.Rounds = append(t.Rounds, Round{spanOf(r.Span, end), r.Generation, r.Trigger, nameOf(r.Client), r.Event.Seq})
	}
	for _, pause := range g.Pauses {
		t.Pauses = append(t.Pauses, spanOf(pause, end))
	}
	return t
}

func drawMember(m *replay.Member, end replay.Time) MemberTimeline {
	t := MemberTimeline{Span: spanOf(m.Span, end), ID: m.ID, Instance: m.Instance, Client: m.Client.Name, Protocol: string(m.Style), Ended: m.Cause}
	for i, stage := range m.Stages {
		span := replay.Span{From: stage.At, To: m.To}
		if i+1 < len(m.Stages) {
			span.To = m.Stages[i+1].At
		}
		if span.Length() > 0 {
			t.States = append(t.States, MemberState{spanOf(span, end), stage.State.String()})
		}
	}
	return t
}

var commitOutcomes = [...]string{replay.Undecided: "undecided", replay.Accepted: "acknowledged", replay.Refused: "refused", replay.Aborted: "aborted"}

// drawHolders leaves out what grows with the traffic.
func drawHolders(s *replay.Slot, end replay.Time) PartitionTimeline {
	t := PartitionTimeline{Partition: s.Partition, Incarnation: s.Topic.Incarnation}
	for _, grant := range s.Grants {
		t.Owners = append(t.Owners, Holding{spanOf(grant.Span, end), grant.Member.Client.Name, grant.Member.ID, grant.Began.Seq})
	}
	for _, claim := range s.Claims {
		t.Claims = append(t.Claims, Holding{spanOf(claim.Span, end), claim.Consumer.Client.Name, claim.Member, claim.Began.Seq})
	}
	return t
}

func drawSlot(s *replay.Slot, end replay.Time) PartitionTimeline {
	t := drawHolders(s, end)
	for _, pause := range s.Pauses {
		t.Pauses = append(t.Pauses, Pause{spanOf(pause.Span, end), pause.Rebalance != nil, pause.Moved()})
	}
	for _, c := range s.Commits {
		t.Commits = append(t.Commits, Commit{c.Event.At, c.Event.Seq, c.Client.Name, c.Offset, commitOutcomes[c.Told]})
	}
	for sample := range lagOf(s) {
		if len(t.Lag) == 0 || sample.Lag != replay.Last(t.Lag).Lag {
			t.Lag = append(t.Lag, sample)
		}
	}
	return t
}
