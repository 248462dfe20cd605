package report

import (
	"cmp"
	"slices"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// runPage is the part of a page that shows one checked history.
type runPage struct {
	*assertions.Result
	Headline   string
	Questions  []question
	Violations []numberedFinding
	// Unlisted is how many more violations there were.
	Unlisted int
	Hazards  []numberedFinding
	Groups   []groupPage
	// Packed is the [drawing], which the script unpacks.
	Packed  string
	Thinned bool
	// Listed is how many of the history's events the page holds.
	Listed int
}

// question is the checks of one [assertions.Row].
type question struct {
	Name     string
	Verdict  assertions.Verdict
	Outcomes []assertions.Outcome
}

// standing is a verdict as the page shows it.
type standing struct{ Class, Words string }

// Standing tells checks that had nothing to judge from those that left the run in doubt.
func (r *runPage) Standing(verdict assertions.Verdict, outcomes ...assertions.Outcome) standing {
	inDoubt := slices.ContainsFunc(outcomes, func(o assertions.Outcome) bool { return slices.Contains(r.Reasons, o.Check+": "+o.Reason) })
	if verdict == assertions.Inconclusive && !inDoubt && r.History().Incomplete == "" {
		return standing{"skipped", "not exercised"}
	}
	return standing{string(verdict), string(verdict)}
}

// RowStanding is Standing for a row of checks.
func (r *runPage) RowStanding(q question) standing { return r.Standing(q.Verdict, q.Outcomes...) }

// numberedFinding has its place in [drawing.Findings].
type numberedFinding struct {
	assertions.Finding
	Number int
	Class  string
}

type groupPage struct {
	assertions.GroupFigures
	// Number is its place in [drawing.Groups].
	Number int
	// Slowest are the rebalances with the longest pauses, in order of time, and
	// Worst the partitions with the longest.
	Slowest []assertions.RebalanceFigures
	Worst   []assertions.PartitionFigures
}

const tableRows = 100

func newRunPage(result *assertions.Result) (*runPage, error) {
	run := &runPage{Result: result, Headline: headline(result), Questions: questions(result.Outcomes)}
	violations := result.Violations()
	slices.SortStableFunc(violations, func(a, b assertions.Finding) int { return cmp.Compare(a.At, b.At) })
	for i, f := range violations {
		run.Violations = append(run.Violations, numberedFinding{f, i, "violated"})
	}
	for i, f := range result.Hazards {
		run.Hazards = append(run.Hazards, numberedFinding{f, len(violations) + i, "hazard"})
	}
	for _, outcome := range result.Outcomes {
		run.Unlisted += outcome.Failed - len(outcome.Violations)
	}
	d := draw(result, violations)
	for _, figures := range result.Figures.Groups {
		run.Groups = append(run.Groups, newGroupPage(figures, d.groupNumber(figures.Group)))
	}
	run.Thinned, run.Listed = d.thinned, len(d.Events)
	var err error
	run.Packed, err = d.pack()
	return run, err
}

// Where names the group and the partition of a finding.
func (f numberedFinding) Where() string {
	var group, partition string
	if f.Group != "" {
		group = "group " + f.Group
	}
	if f.Partition != (history.Partition{}) {
		partition = f.Partition.String()
	}
	return joinPresent(", ", group, partition)
}

// Blamed reports whether the finding names who is at fault.
func (f numberedFinding) Blamed() bool { return f.Blame.Coordinator || f.Blame.Client != "" }

// questions gathers outcomes by row. A row is violated if a check in it is, and
// otherwise held if one is.
func questions(outcomes []assertions.Outcome) []question {
	var all []question
	for _, outcome := range outcomes {
		name := cmp.Or(string(outcome.Row), outcome.Check)
		i := slices.IndexFunc(all, func(q question) bool { return q.Name == name })
		if i < 0 {
			i, all = len(all), append(all, question{Name: name, Verdict: assertions.Inconclusive})
		}
		all[i].Outcomes = append(all[i].Outcomes, outcome)
		if all[i].Verdict != assertions.Violated && outcome.Verdict != assertions.Inconclusive {
			all[i].Verdict = outcome.Verdict
		}
	}
	return all
}

func newGroupPage(figures assertions.GroupFigures, number int) groupPage {
	slowest := largest(figures.Rebalances, func(a, b assertions.RebalanceFigures) int { return cmp.Compare(a.Pauses.Longest, b.Pauses.Longest) })
	slices.SortFunc(slowest, func(a, b assertions.RebalanceFigures) int { return cmp.Compare(a.From, b.From) })
	worst := largest(figures.Partitions, func(a, b assertions.PartitionFigures) int { return cmp.Compare(a.LongestPause, b.LongestPause) })
	slices.SortStableFunc(worst, func(a, b assertions.PartitionFigures) int { return a.Compare(b.Partition) })
	return groupPage{figures, number, slowest, worst}
}

func largest[T any](all []T, compare func(a, b T) int) []T {
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b T) int { return compare(b, a) })
	return sorted[:min(len(sorted), tableRows)]
}
