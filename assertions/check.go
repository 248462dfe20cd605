// Package assertions judges a history: did each partition have one owner, did
// commits survive, were pauses bounded, did the group make progress?
//
//	assertions.Require(t, b.History(), assertions.Defaults()...)
//
// Every check is a pure function of the history, and says [Held], [Violated] or
// [Inconclusive]. No evidence is not a pass. A client that seeks, pauses or has
// unusual timings says so in [history.Promises], at the start of the run or
// afterwards with [history.History.WithPromises].
package assertions

import (
	"fmt"
	"maps"
	"slices"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/suggest"
)

// Check is one rule. Write your own by giving it a Name and a Judge.
type Check struct {
	Name string
	// Row is the question that the check helps to answer. A check without one
	// stands alone: the run is inconclusive if it has nothing to judge.
	Row Row
	// Judge reads the history and reports each case to the inquiry.
	Judge func(*Inquiry)
}

// Row is a question that a user asks, and several checks answer.
type Row string

// The rows of [Defaults].
const (
	RowOneOwner      Row = "one owner per partition"
	RowNoLostCommits Row = "no lost commits"
	RowBoundedPauses Row = "bounded rebalance pauses"
	RowProgress      Row = "progress"
	RowFaults        Row = "faults fired"
)

// Defaults returns every built-in check.
func Defaults() []Check {
	return slices.Concat(OneOwner(), NoLostCommits(), BoundedPauses(), Progress(), []Check{FaultsFired()})
}

// OneOwner returns the checks that a partition has one owner, and that nobody
// else fetches or commits it.
func OneOwner() []Check {
	return []Check{OneOwnerPerPartition(), OnlyTheOwnerFetches(), OnlyTheOwnerCommits(), StaleCommitsAreRefused()}
}

// NoLostCommits returns the checks that offsets survive, never go back and
// never pass over a record.
func NoLostCommits() []Check {
	return []Check{AcknowledgedCommitsSurvive(), CommitsNeverRewind(), NoRecordsSkipped(), RecordsAreProcessedOnce()}
}

// BoundedPauses returns the checks that rebalances end, and soon enough. Add
// [MaxPause] for a budget of your own.
func BoundedPauses() []Check { return []Check{PausesAreBounded(), RebalancesStop()} }

// Progress returns the checks that, given calm, every partition is owned, read
// and committed.
func Progress() []Check {
	return []Check{EveryPartitionGetsAnOwner(), RunningClientsAreMembers(), MembersAreNotLostInCalm(), OwnersKeepFetching(), CommitsCatchUp()}
}

// Named returns the built-in checks with these names, or in these rows. The
// rows go by "one-owner", "no-lost-commits", "bounded-pauses" and "progress".
func Named(names ...string) ([]Check, error) {
	known := map[string][]Check{"one-owner": OneOwner(), "no-lost-commits": NoLostCommits(), "bounded-pauses": BoundedPauses(), "progress": Progress()}
	for _, check := range Defaults() {
		known[check.Name] = []Check{check}
	}
	var checks []Check
	for _, name := range names {
		if known[name] == nil {
			return nil, fmt.Errorf("unknown check %q (%s)", name, suggest.Hint(name, slices.Collect(maps.Keys(known))))
		}
		checks = append(checks, known[name]...)
	}
	return checks, nil
}

// T is the part of a test that [Require] needs. Both *testing.T and *rapid.T
// have it.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Require runs the checks, and stops the test unless they held: an inconclusive
// run fails too. It returns the result, for its figures and hazards.
func Require(t T, h *history.History, checks ...Check) *Result {
	t.Helper()
	result := Run(h, checks...)
	if result.Verdict != Held {
		t.Fatalf("%s", result)
	}
	return result
}
