package assertions

// RecordsAreProcessedOnce checks that no record is reported twice, in a group
// whose clients promise so. In any other, duplicates are a hazard.
func RecordsAreProcessedOnce() Check {
	return Check{"records-are-processed-once", RowNoLostCommits, func(q *Inquiry) {
		for _, g := range q.groups() {
			for _, s := range g.Slots {
				for _, report := range s.Reports {
					switch e := report.Event; {
					case !report.Claim.Consumer.Client.Promises(e.At).ProcessesOnce:
					case report.Again:
						q.Fail(at(s, e.At, blameClaimant(report.Claim), report.Claim.Read, e).
							saying("%s processed offset %d of %s, which the group had processed before.", e.Client, e.Act.Offset, s.Partition).
							resting("no record is processed twice", "processes_once=false").cured("Commit what has been processed before a partition is given up."))
					default:
						q.Pass()
					}
				}
			}
		}
		if q.outcome.Cases == 0 {
			q.Skip("no client that reports its records promised it (processes_once)")
		}
	}}
}
