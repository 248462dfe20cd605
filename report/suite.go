package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/fakebroker/assertions"
)

// Suite is many named runs against one client.
type Suite struct {
	// Name says what was tested, such as the client's command.
	Name string
	// Duration is the wall-clock time of the whole suite.
	Duration time.Duration
	// Notes are shown above the cases: what was learnt of the client, the seed.
	Notes []string
	Cases []Case
}

// Case is one named run of a [Suite].
type Case struct {
	Name string
	// Why says how a real cluster can do this to a client.
	Why    string
	Status Status
	// Reason explains the status in a line: the feature that a skipped case
	// needs, or why a failure is expected. If empty it is taken from Result.
	Reason   string
	Duration time.Duration
	// Runs is how often the case was played, and Failures how often it failed.
	// Both may be left zero for a case that was played once.
	Runs, Failures int
	// Output is what the client printed. Reports keep its last [MaxOutput]
	// bytes, and only for a case that did not pass.
	Output string
	// Rerun is a command that plays this case again.
	Rerun string
	// Result is that of a failed run, if there was one. It may be nil, and is
	// ignored if the case passed or was skipped, so its history can be let go.
	Result *assertions.Result
}

// MaxOutput is how many bytes of a case's output a report keeps.
const MaxOutput = 64 << 10

// Status is how a [Case] ended.
type Status string

// How cases end.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Skipped: the client lacks a feature that the case needs.
	Skipped Status = "skipped"
	// ExpectedFailure: it failed, as the user said it would.
	ExpectedFailure Status = "expected-failure"
	// Inconclusive: the run shows neither. It is not a pass.
	Inconclusive Status = "inconclusive"
)

// statuses are in the order in which they deserve attention.
var statuses = []Status{Failed, Inconclusive, ExpectedFailure, Skipped, Passed}

// Count returns how many cases ended with the status.
func (s Suite) Count(status Status) int {
	n := 0
	for _, c := range s.Cases {
		if c.Status == status {
			n++
		}
	}
	return n
}

// Verdict is violated if a case failed. Otherwise it is inconclusive if a case
// was, or if none was played.
func (s Suite) Verdict() assertions.Verdict {
	switch {
	case s.Count(Failed) > 0:
		return assertions.Violated
	case s.played() && s.Count(Passed)+s.Count(Skipped)+s.Count(ExpectedFailure) == len(s.Cases):
		return assertions.Held
	}
	return assertions.Inconclusive
}

func (s Suite) played() bool { return s.Count(Skipped) < len(s.Cases) }

// shownCases returns the cases as reports show them. It refuses a status that it
// does not know, which must not be taken for a pass.
func (s Suite) shownCases() ([]Case, error) {
	cases := slices.Clone(s.Cases)
	for i := range cases {
		c := &cases[i]
		switch {
		case !slices.Contains(statuses, c.Status):
			return nil, fmt.Errorf("report: case %q has the status %q; want one of %v", c.Name, c.Status, statuses)
		case c.Status == Passed || c.Status == Skipped:
			c.Result, c.Output = nil, ""
		case c.Reason == "" && c.Result != nil:
			c.Reason = headline(c.Result)
		}
		if cut := len(c.Output) - MaxOutput; cut > 0 {
			c.Output = fmt.Sprintf("[%d earlier bytes left out]\n%s", cut, c.Output[cut:])
		}
	}
	return cases, nil
}

// headline says in a line why a result is not a pass.
func headline(result *assertions.Result) string {
	var violated []string
	for _, outcome := range result.Outcomes {
		if outcome.Verdict == assertions.Violated {
			violated = append(violated, outcome.Check)
		}
	}
	if len(violated) > 0 {
		return strings.Join(violated, ", ")
	}
	return strings.Join(result.Reasons, "; ")
}

func frequency(c Case) string {
	if c.Runs < 2 {
		return ""
	}
	return fmt.Sprintf("failed %d of %d runs", c.Failures, c.Runs)
}
