package assertions

import (
	"time"

	"example.com/fakebroker/history"
)

// Verdict is what a check, or a whole run, comes to.
type Verdict string

// The verdicts.
const (
	// Held: at least one case was judged, and none failed.
	Held Verdict = "held"
	// Violated: a case failed.
	Violated Verdict = "violated"
	// Inconclusive: the history does not show either. It is not a pass.
	Inconclusive Verdict = "inconclusive"
)

// Result is what the checks made of a history. In JSON its times are
// nanoseconds from the start of the history.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Reasons say why the verdict is inconclusive.
	Reasons  []string  `json:"reasons,omitempty"`
	Outcomes []Outcome `json:"checks"`
	// Hazards are harm that Kafka permits. They never decide a verdict.
	Hazards []Finding `json:"hazards,omitempty"`
	Figures Figures   `json:"figures"`

	facts *facts
}

// Outcome is what one check made of a history. A check that is inconclusive in
// a run that held was not exercised.
type Outcome struct {
	Check   string  `json:"check"`
	Row     Row     `json:"row,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Cases is how many were judged.
	Cases int `json:"cases"`
	// Reason says why the check is inconclusive or, if it is not, why some
	// cases could not be judged.
	Reason string `json:"reason,omitempty"`
	// Violations are the earliest ones, up to [MaxFindings].
	Violations []Finding `json:"violations,omitempty"`
	// Failed counts all the violations, listed or not.
	Failed int `json:"failed,omitzero"`
}

// MaxFindings is how many violations of one check, or hazards of one kind, a
// result lists.
const MaxFindings = 20

// Finding is a violation or a hazard.
type Finding struct {
	// Kind is the name of the check, or the kind of hazard.
	Kind  string `json:"kind"`
	Blame Blame  `json:"blame,omitzero"`
	Group string `json:"group,omitempty"`
	// Partition is zero if the finding is not about one.
	Partition history.Partition `json:"partition,omitzero"`
	At        time.Duration     `json:"at"`
	// Summary says what happened, in a sentence or two.
	Summary string `json:"summary"`
	// Evidence is the few events that prove it, in order.
	Evidence []*history.Event `json:"evidence,omitempty"`
	// Faults describes the faults that were active then.
	Faults []string `json:"faults,omitempty"`
	// Promise is the promise that a violation rests on, and how to change it.
	Promise string `json:"promise,omitempty"`
	// Cure is the likely one.
	Cure string `json:"cure,omitempty"`
}

// Blame is who is at fault: the coordinator, or a client.
type Blame struct {
	Coordinator bool   `json:"coordinator,omitzero"`
	Client      string `json:"client,omitempty"`
	// Member is the client's member id, where one is known.
	Member string `json:"member,omitempty"`
}

// String returns "the coordinator" or "client worker-1".
func (b Blame) String() string {
	if b.Coordinator {
		return "the coordinator"
	}
	return "client " + b.Client
}

// Violations returns the listed violations of all the checks.
func (r *Result) Violations() []Finding {
	var all []Finding
	for _, outcome := range r.Outcomes {
		all = append(all, outcome.Violations...)
	}
	return all
}

// Outcome returns the outcome of the named check, or zero if it was not run.
func (r *Result) Outcome(check string) Outcome {
	for _, outcome := range r.Outcomes {
		if outcome.Check == check {
			return outcome
		}
	}
	return Outcome{}
}

// History returns the history that was judged.
func (r *Result) History() *history.History { return r.facts.model.History }

// Timeline returns who owned what, and when. It is built on first use.
func (r *Result) Timeline() *Timeline { return r.facts.timeline() }

// Figures measure a run. They never decide a verdict.
type Figures struct {
	Duration time.Duration  `json:"duration"`
	Events   int            `json:"events"`
	Groups   []GroupFigures `json:"groups"`
	// Hazards counts hazards by kind, listed or not.
	Hazards map[string]int `json:"hazards,omitempty"`
}

// GroupFigures measure one group.
type GroupFigures struct {
	Group  string `json:"group"`
	Rounds int    `json:"rounds"`
	Joins  int    `json:"joins"`
	// ByTrigger and ByClient count rounds by their cause, and by who caused them.
	ByTrigger map[history.Cause]int `json:"by_trigger,omitempty"`
	ByClient  map[string]int        `json:"by_client,omitempty"`
	// StartUp is the longest wait for a partition's first Fetch. It is no pause.
	StartUp time.Duration `json:"start_up"`
	// Pauses covers every rebalance.
	Pauses PauseFigures `json:"pauses"`
	// LongestPause says which partition paused longest, and what it waited for.
	LongestPause string             `json:"longest_pause,omitempty"`
	Rebalances   []RebalanceFigures `json:"rebalances,omitempty"`
	Partitions   []PartitionFigures `json:"partitions,omitempty"`
	// Moved and MinimumMoved are the sums over Rebalances.
	Moved        int `json:"moved"`
	MinimumMoved int `json:"minimum_moved"`
	// Records sums the partitions' counts; its PeakLag is their largest.
	Records RecordFigures `json:"records"`
	// Idle are the clients that end the run as members with no partition.
	Idle []string `json:"idle,omitempty"`
	// Settle and Resume are the group's bounds when the run ended.
	Settle time.Duration `json:"settle_bound"`
	Resume time.Duration `json:"resume_bound"`
}

// PauseFigures measure rebalance pauses.
type PauseFigures struct {
	// Longest is the longest pause of any partition, and Total their sum, in
	// partition-time.
	Longest time.Duration `json:"longest"`
	Total   time.Duration `json:"total"`
	// LongestMoved and LongestKept split Longest by whether the partition came
	// back with another client or the same one.
	LongestMoved time.Duration `json:"longest_moved"`
	LongestKept  time.Duration `json:"longest_kept"`
	// GroupLongest and GroupTotal measure the time in which every partition was
	// paused at once.
	GroupLongest time.Duration `json:"group_longest"`
	GroupTotal   time.Duration `json:"group_total"`
}

// RebalanceFigures measure the way from one settled assignment to the next,
// which may take several rounds.
type RebalanceFigures struct {
	Span
	// Trigger and Client are those of the first round.
	Trigger history.Cause `json:"trigger,omitempty"`
	Client  string        `json:"client,omitempty"`
	Rounds  int           `json:"rounds"`
	// Moved is how many partitions changed hands, and MinimumMoved how many had to.
	Moved        int          `json:"moved"`
	MinimumMoved int          `json:"minimum_moved"`
	Pauses       PauseFigures `json:"pauses"`
}

// PartitionFigures measure one partition in one group.
type PartitionFigures struct {
	history.Partition
	// Owner is the client that holds it when the run ends.
	Owner        string        `json:"owner,omitempty"`
	LongestPause time.Duration `json:"longest_pause"`
	TotalPause   time.Duration `json:"total_pause"`
	// Committed is the stored offset at the end, or -1.
	Committed int64         `json:"committed"`
	Records   RecordFigures `json:"records"`
}

// RecordFigures count visible records.
type RecordFigures struct {
	// Fetched and Processed count each record once.
	Fetched   int64 `json:"fetched"`
	Processed int64 `json:"processed"`
	// FetchedAgain overcounts duplicates, since clients discard what they
	// prefetched. ProcessedAgain is exact, if the application reports.
	FetchedAgain   int64 `json:"fetched_again"`
	ProcessedAgain int64 `json:"processed_again"`
	// Lag is the records at or above the stored offset, at the end.
	Lag     int64 `json:"lag"`
	PeakLag int64 `json:"peak_lag"`
}

// Group returns the figures of the named group, or zero if it has none.
func (f *Figures) Group(name string) GroupFigures {
	for _, group := range f.Groups {
		if group.Group == name {
			return group
		}
	}
	return GroupFigures{}
}
