package replay

import "example.com/fakebroker/history"

// Loss is a member that a timer removed while its client still counted on it.
type Loss struct {
	Member *Member
	// Silence runs from when the timer began to when the client came back.
	Silence Span
	// Proven is set if the client is known to have run, and was later than noise explains.
	Proven bool
}

func (g *Group) findLosses() {
	g.explainEvictions()
	for _, member := range g.Members {
		since := member.To - member.RebalanceTimeout
		switch member.Cause {
		case history.CauseSessionTimeout, CauseEvicted:
			if since = member.From; member.Heard != nil {
				since = member.Heard.Until()
			}
		case history.CauseRebalanceTimeout, history.CauseSyncTimeout:
		default:
			continue
		}
		c := member.Consumer
		if c == nil || member.Abandoned < member.To || c.LifeAt(member.To) == nil || c.LifeAt(member.To).Stopping < member.To {
			g.disturb(Span{member.To, member.To + 1}, byTest)
			continue
		}
		if member.rejoinedUnasked() {
			continue
		}
		life := c.LifeAt(member.To)
		loss := Loss{Member: member, Silence: Span{min(max(since, life.From), member.To), min(life.Stopping, g.model.End)}}
		until := member.To
		if next := Since(c.Joins, member.To, EventTime); len(next) > 0 && next[0].At < loss.Silence.To {
			loss.Silence.To, until = next[0].At, next[0].At
		}
		// Stalls for a quarter of the timer are overload, and the recorder sees only part of what its clients wait.
		timer := Span{loss.Silence.From, member.To}
		loss.Proven = member.Cause != CauseEvicted && member.join == nil && g.model.ran(loss.Silence) > g.Bounds.Heartbeat+g.Bounds.Grace &&
			4*g.model.ran(timer) > 3*timer.Length() && c.Shown(timer)
		if g.Losses = append(g.Losses, loss); !loss.Proven {
			g.disturb(Span{loss.Silence.From, until + 1}, byVanishing)
		}
	}
}
