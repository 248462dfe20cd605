package assertions

import (
	"cmp"
	"strings"
)

// FaultsFired checks that every fault that was injected, and not optional, hit
// something. A run with one that missed did not test what it set out to, and
// so is inconclusive.
func FaultsFired() Check {
	return Check{"faults-fired", RowFaults, func(q *Inquiry) {
		const listed = 5
		var missed []string
		for _, fault := range q.facts.model.Faults {
			about := fault.Injected.Fault
			switch {
			case len(fault.Hits) > 0:
				q.Pass()
			case about.Optional:
			case fault.Missed != nil:
				missed = append(missed, about.Name+" ("+fault.Missed.Fault.Error+")")
			default:
				missed = append(missed, about.Name+" ("+cmp.Or(about.Description, about.Effect)+")")
			}
		}
		if len(missed) > 0 {
			names := strings.Join(missed[:min(len(missed), listed)], ", ")
			q.unsettled = count(len(missed), "fault") + " never fired: " + names + ". Check the client, group, topic and API that it names, or mark it optional"
		} else if q.outcome.Cases == 0 {
			q.Skip("no fault was injected that had to fire")
		}
	}}
}
