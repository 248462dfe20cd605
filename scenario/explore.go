package scenario

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"example.com/fakebroker/assertions"
)

// Exploration is what came of playing scenarios until one failed.
type Exploration struct {
	// Held counts the scenarios that passed, Unjudged those that gave a check
	// nothing to judge, and Unsupported those that the consumer turned down.
	Held, Unjudged, Unsupported int
	// LastUnjudged is the latest that was inconclusive, which says why.
	LastUnjudged *Result
	Coverage     Coverage
	// Failed is the first result with a failure, if any. It was scenario number
	// FailedAt, counting from 1.
	Failed   *Result
	FailedAt int
}

// Explore plays scenarios side by side until one fails, or cannot be played.
// The exploration is never nil.
func (r Runner) Explore(ctx context.Context, scenarios iter.Seq[Scenario]) (*Exploration, error) {
	x := &Exploration{}
	for run := range r.runNumbered(ctx, scenarios) {
		switch result := run.result; {
		case errors.Is(run.err, ErrUnsupported):
			x.Unsupported++
		case run.err != nil:
			return x, fmt.Errorf("scenario %s: %w", result.Scenario.Name, run.err)
		case len(result.Failures) > 0:
			x.Failed, x.FailedAt = result, run.n+1
			return x, nil
		default:
			x.add(result)
		}
	}
	return x, ctx.Err()
}

func (x *Exploration) add(result *Result) {
	if result.Verdict == assertions.Held {
		x.Held++
	} else {
		x.Unjudged, x.LastUnjudged = x.Unjudged+1, result
	}
	x.Coverage.Add(result)
}

// String returns the counts in one line.
func (x *Exploration) String() string {
	text := fmt.Sprintf("%d scenarios held", x.Held)
	if x.Unjudged > 0 {
		text += fmt.Sprintf(", %d gave a check nothing to judge", x.Unjudged)
	}
	if x.Unsupported > 0 {
		text += fmt.Sprintf(", %d asked for what the consumer lacks", x.Unsupported)
	}
	return text
}
