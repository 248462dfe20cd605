package assertions

import (
	"fmt"
	"io"
	"time"

	"example.com/fakebroker/history"
)

type facts struct{ history *history.History }

func (f *facts) timeline() *Timeline { return &Timeline{End: f.history.End} }

// Run judges a history. Of several checks with one name, the last counts.
func Run(h *history.History, checks ...Check) *Result {
	r := &Result{Verdict: Inconclusive, Reasons: []string{"the checks are not implemented yet"}, facts: &facts{h}}
	for _, c := range checks {
		r.Outcomes = append(r.Outcomes, Outcome{Check: c.Name, Row: c.Row, Verdict: Inconclusive})
	}
	return r
}

// Patience says whether a run whose history so far is h may end now.
func Patience(*history.History) Wait { return Wait{Done: true} }

// String returns the verdicts, each failure with its evidence, and the hazards.
func (r *Result) String() string { return fmt.Sprint(r.Verdict, r.Reasons) }

// WriteText writes who owned what, the figures, and then what String returns.
func (r *Result) WriteText(w io.Writer) error { _, err := fmt.Fprintln(w, r); return err }

// String returns the finding as a failure message.
func (f Finding) String() string { return f.Summary }

// Describe returns an event in one line, without its time and number. It is
// safe to print on a terminal.
func Describe(e *history.Event) string { return fmt.Sprint(e.Seq) }

// Printable returns text with its control characters escaped, so that users'
// names are safe to print on a terminal.
func Printable(text string) string { return fmt.Sprintf("%q", text) }

// MaxPause is [PausesAreBounded] with a budget of your own, which counts all
// time, faults included. It replaces that check: append it to [Defaults].
func MaxPause(time.Duration) Check { return PausesAreBounded() }

// OneOwnerPerPartition is the check one-owner-per-partition.
func OneOwnerPerPartition() Check { return Check{Name: "one-owner-per-partition"} }

// OnlyTheOwnerFetches is the check only-the-owner-fetches.
func OnlyTheOwnerFetches() Check { return Check{Name: "only-the-owner-fetches"} }

// OnlyTheOwnerCommits is the check only-the-owner-commits.
func OnlyTheOwnerCommits() Check { return Check{Name: "only-the-owner-commits"} }

// StaleCommitsAreRefused is the check stale-commits-are-refused.
func StaleCommitsAreRefused() Check { return Check{Name: "stale-commits-are-refused"} }

// AcknowledgedCommitsSurvive is the check acknowledged-commits-survive.
func AcknowledgedCommitsSurvive() Check { return Check{Name: "acknowledged-commits-survive"} }

// CommitsNeverRewind is the check commits-never-rewind.
func CommitsNeverRewind() Check { return Check{Name: "commits-never-rewind"} }

// NoRecordsSkipped is the check no-records-skipped.
func NoRecordsSkipped() Check { return Check{Name: "no-records-skipped"} }

// PausesAreBounded is the check pauses-are-bounded.
func PausesAreBounded() Check { return Check{Name: "pauses-are-bounded"} }

// RebalancesStop is the check rebalances-stop.
func RebalancesStop() Check { return Check{Name: "rebalances-stop"} }

// EveryPartitionGetsAnOwner is the check every-partition-gets-an-owner.
func EveryPartitionGetsAnOwner() Check { return Check{Name: "every-partition-gets-an-owner"} }

// RunningClientsAreMembers is the check running-clients-are-members.
func RunningClientsAreMembers() Check { return Check{Name: "running-clients-are-members"} }

// MembersAreNotLostInCalm is the check members-are-not-lost-in-calm.
func MembersAreNotLostInCalm() Check { return Check{Name: "members-are-not-lost-in-calm"} }

// OwnersKeepFetching is the check owners-keep-fetching.
func OwnersKeepFetching() Check { return Check{Name: "owners-keep-fetching"} }

// CommitsCatchUp is the check commits-catch-up.
func CommitsCatchUp() Check { return Check{Name: "commits-catch-up"} }

// FaultsFired is the check faults-fired.
func FaultsFired() Check { return Check{Name: "faults-fired"} }
