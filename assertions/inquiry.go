package assertions

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/fakebroker/history"
)

// Inquiry is one check's look at one history. The check is violated if it
// calls Fail, held if it calls only Pass, and otherwise inconclusive.
type Inquiry struct {
	facts   *facts
	outcome Outcome
	hazards *hazards
	// unsettled says why the run, whatever else held, is not a pass.
	unsettled string
}

// History returns the history to judge.
func (q *Inquiry) History() *history.History { return q.facts.history }

// Timeline returns who owned what, and when.
func (q *Inquiry) Timeline() *Timeline { return q.facts.timeline() }

// Pass counts one case that was judged and held.
func (q *Inquiry) Pass() { q.outcome.Cases++ }

// Fail reports a violation. Its Kind and Faults are filled in.
func (q *Inquiry) Fail(f Finding) {
	q.outcome.Cases++
	q.outcome.Failed++
	f.Kind = q.outcome.Check
	q.outcome.Violations = keepEarliest(q.outcome.Violations, f)
}

// Hazard reports harm that is no failure. Give it a Kind.
func (q *Inquiry) Hazard(f Finding) {
	f.Kind = cmp.Or(f.Kind, q.outcome.Check)
	q.hazards.counts[f.Kind]++
	q.hazards.listed[f.Kind] = keepEarliest(q.hazards.listed[f.Kind], f)
}

// Skip says why a case could not be judged. The first reason is kept.
func (q *Inquiry) Skip(format string, args ...any) {
	if q.outcome.Reason == "" {
		q.outcome.Reason = fmt.Sprintf(format, args...)
	}
}

type hazards struct {
	counts map[string]int
	listed map[string][]Finding
}

func keepEarliest(listed []Finding, f Finding) []Finding {
	i := len(listed)
	for i > 0 && listed[i-1].At > f.At {
		i--
	}
	if i == MaxFindings {
		return listed
	}
	listed = slices.Insert(listed, i, f)
	return listed[:min(len(listed), MaxFindings)]
}
