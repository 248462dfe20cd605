package examples

import (
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// An outcome is what came of an example, with the figures of its first group.
type outcome struct {
	*attempt
	*scenario.Result
	assertions.GroupFigures
	// report is what fakebroker run prints.
	report string
}

// says requires the report to hold each of these phrases.
func (o *outcome) says(phrases ...string) {
	for _, phrase := range phrases {
		if !strings.Contains(o.report, phrase) {
			o.Errorf("the report does not say %q", phrase)
		}
	}
}

func (o *outcome) expect(holds bool, format string, args ...any) {
	if !holds {
		o.Errorf(format, args...)
	}
}

// prompt requires an upper bound on a time. Only virtual time can show one,
// since in real time a busy machine stretches everything.
func (o *outcome) prompt(what string, took, limit time.Duration) {
	o.expect(!scenario.HasVirtualTime || took <= limit, "%s took %s, want at most %s", what, took, limit)
}

// began returns when the first step that starts with this text did.
func (o *outcome) began(step string) time.Duration {
	return o.StepTimes[o.find(o.Scenario, step)]
}

// roundsSince returns the rounds that began after a step did.
func (o *outcome) roundsSince(step string) []assertions.Round {
	from := o.began(step)
	return slices.DeleteFunc(slices.Clone(o.timeline().Rounds), func(r assertions.Round) bool { return r.From < from })
}

func (o *outcome) timeline() assertions.GroupTimeline { return o.Checks.Timeline().Groups[0] }

// coordinator returns the coordinator's events of one kind.
func (o *outcome) coordinator(kind history.CoordinatorKind) (events []*history.Event) {
	for _, e := range o.History.Events {
		if e.Coordinator != nil && e.Coordinator.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

// reporter is a test, an example or an outcome.
type reporter interface {
	Errorf(format string, args ...any)
}

func equal[V any](t reporter, what string, got, want V) {
	if !cmp.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func ownerAt(p assertions.PartitionTimeline, at time.Duration) string {
	for _, owner := range p.Owners {
		if owner.From <= at && at < owner.To {
			return owner.Client
		}
	}
	return ""
}

// longestPause is the longest of the rebalance pauses that ended between two times.
func longestPause(p assertions.PartitionTimeline, from, to time.Duration) (longest time.Duration) {
	for _, pause := range p.Pauses {
		if pause.Rebalance && from < pause.To && pause.To <= to {
			longest = max(longest, pause.Length())
		}
	}
	return longest
}

// held requires a check to have had cases to judge, and passed them.
func (o *outcome) held(check string) {
	equal(o, check, o.Checks.Outcome(check).Verdict, assertions.Held)
}
