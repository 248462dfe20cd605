package assertions

import (
	"example.com/fakebroker/assertions/internal/replay"
)

// StaleCommitsAreRefused checks that the coordinator accepts no commit from a
// member or a generation that it had fenced.
func StaleCommitsAreRefused() Check {
	return Check{"stale-commits-are-refused", RowOneOwner, func(q *Inquiry) {
		for _, g := range q.groups() {
			for _, s := range g.Slots {
				for _, c := range s.Commits {
					switch {
					case c.Stale == nil:
					case c.Verdict == replay.Accepted:
						q.convict(at(s, c.Event.Exchange.Applied, coordinatorsFault, c.Stale.Proof, c.Event).
							saying("%s's commit of offset %d was accepted although %s.", c.Client.Name, c.Offset, c.Stale.Why))
					case c.Verdict == replay.Refused:
						q.Pass()
					}
				}
			}
		}
		if q.outcome.Cases == 0 {
			q.Skip("no stale commit was tried")
		}
	}}
}
