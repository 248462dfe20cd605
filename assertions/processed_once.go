package assertions

import "example.com/fakebroker/assertions/internal/replay"

// RecordsAreProcessedOnce checks that no record is reported twice, in a group
// whose clients promise so. In any other, duplicates are a hazard.
func RecordsAreProcessedOnce() Check {
	return Check{"records-are-processed-once", RowNoLostCommits, func(q *Inquiry) {
		for _, g := range q.groups() {
			for _, s := range g.Slots {
				before := map[int64]replay.Processing{}
				for _, report := range s.Reports {
					e := report.Event
					switch {
					case !report.Claim.Consumer.Client.Promises(e.At).ProcessesOnce:
						continue
					case report.Again:
						convictRepeat(q, s, report, before[e.Act.Offset])
					default:
						q.Pass()
					}
					before[e.Act.Offset] = report
				}
			}
		}
		if q.outcome.Cases == 0 {
			q.Skip("no client that reports its records promised it (processes_once)")
		}
	}}
}

// convictRepeat spares an owner that began where the stored offset said.
func convictRepeat(q *Inquiry, s *replay.Slot, again, first replay.Processing) {
	e := again.Event
	f := at(s, e.At, blameClaimant(again.Claim), first.Event, again.Claim.Read, e).
		saying("%s processed offset %d of %s, which the group had processed before.", e.Client, e.Act.Offset, s.Partition).
		resting("no record is processed twice", "processes_once=false").cured("Start from the stored offset, and do not go back.")
	if first.Claim != nil && first.Claim != again.Claim && again.Claim.Floor <= e.Act.Offset {
		f.Blame = blameClaimant(first.Claim)
		f = f.saying("%s %s had not committed it.", f.Summary, f.Blame.Client).cured("Commit what has been processed before a partition is given up.")
	}
	q.Fail(f)
}
