package scenario

import (
	"cmp"
	"context"
	"iter"
	"time"
)

// Shrunk is the smallest scenario found that fails as a larger one did.
type Shrunk struct {
	// Result is a failing run of it. Its history is the evidence, even if the
	// failure never comes again.
	Result *Result
	// Kind is the [Failure] that it shares with the original.
	Kind string
	// Failed and Tried say how often it failed when it was played again.
	Failed, Tried int
	// Played counts the runs that shrinking took.
	Played int
	// OutOfTime is set if a smaller scenario may have been missed.
	OutOfTime bool
}

// Shrink looks for the smallest scenario that has the result's first failure. It
// cuts steps and clients, then lowers numbers, until nothing more can go or
// [Runner.ShrinkTime] is up.
//
// Real clients are not deterministic. So it measures how often the scenario
// fails, tries each candidate the more often the rarer that is, and takes only
// one that fails twice, so as not to trade a sure failure for a fluke.
func (r Runner) Shrink(ctx context.Context, failed *Result) *Shrunk {
	if len(failed.Failures) == 0 {
		return &Shrunk{Result: failed}
	}
	s := &shrinker{Runner: r, Shrunk: Shrunk{Result: failed, Kind: failed.Failures[0].Kind}, rejected: map[string]int{}}
	s.Progress = nil
	limited, cancel := context.WithTimeout(ctx, s.shrinkTime())
	defer cancel()
	// The first pass is a quick one, which is all that a sure failure needs.
	for tries, done := 3, 0; tries > done; tries, done = s.triesNeeded(), tries {
		for s.improve(limited, tries) {
			s.Tried = 0
		}
		if s.OutOfTime = limited.Err() != nil; s.Tried == 0 {
			s.measure(ctx)
		}
		if s.OutOfTime {
			break
		}
	}
	return &s.Shrunk
}

type shrinker struct {
	Runner
	Shrunk
	// rejected holds how many tries each candidate has survived.
	rejected map[string]int
}

func (r Runner) shrinkTime() time.Duration { return cmp.Or(r.ShrinkTime, 2*time.Minute) }

// surest returns first or, if that seldom fails again, a run of another scenario
// that fails in the same way more often. A narrow race is slow to shrink, and the
// same bug is often within a blunter story's reach.
func (r Runner) surest(ctx context.Context, first *Result, others iter.Seq[Scenario]) *Result {
	const runs, sure = 6, 5
	ctx, cancel := context.WithTimeout(ctx, r.shrinkTime()/2)
	defer cancel()
	r.Progress = nil
	kind, best := first.Failures[0].Kind, first
	most, _ := r.countFailures(ctx, first.Scenario, kind, runs)
	if most >= sure {
		return first
	}
	for result, err := range r.RunAll(ctx, others) {
		if err != nil || len(result.Failures) == 0 || result.Failures[0].Kind != kind {
			continue
		}
		if failed, _ := r.countFailures(ctx, result.Scenario, kind, runs); failed > most {
			best, most = result, failed
		}
		if most >= sure {
			break
		}
	}
	return best
}

// countFailures leaves out of tried the runs that could not be played.
func (r Runner) countFailures(ctx context.Context, s Scenario, kind string, runs int) (failed, tried int) {
	for result, err := range r.RunAll(ctx, copies(s, runs)) {
		if err == nil {
			if tried++; result.Failed(kind) {
				failed++
			}
		}
	}
	return failed, tried
}

// measure has time of its own, so that it is done even if shrinking is not.
func (s *shrinker) measure(ctx context.Context) {
	const runs = 20
	ctx, cancel := context.WithTimeout(ctx, max(s.shrinkTime(), 2*s.Result.History.End))
	defer cancel()
	s.Failed, s.Tried = s.countFailures(ctx, s.Result.Scenario, s.Kind, runs)
	s.Played += s.Tried
}

// triesNeeded gives a candidate that fails as often as the best so far about
// nine chances in ten of doing so twice.
func (s *shrinker) triesNeeded() int {
	const most = 60
	if s.Failed*10 >= s.Tried*8 {
		return 3
	}
	return min(4*s.Tried/max(s.Failed, 1), most)
}

// candidate is a smaller scenario on trial.
type candidate struct {
	Scenario
	key                     string
	started, ended, failing int
}

// improve reports whether it found a smaller scenario that fails.
func (s *shrinker) improve(ctx context.Context, tries int) bool {
	var candidates, started []*candidate
	listed := map[string]bool{}
	for smaller := range s.Result.Scenario.smaller(s.Defaults) {
		if key := smaller.String(); !listed[key] {
			listed[key] = true
			candidates = append(candidates, &candidate{Scenario: smaller, key: key, started: s.rejected[key], ended: s.rejected[key]})
		}
	}
	trials := func(yield func(Scenario) bool) {
		for next := s.nextTrial(candidates, tries); next != nil; next = s.nextTrial(candidates, tries) {
			next.started++
			if started = append(started, next); !yield(next.Scenario) {
				return
			}
		}
	}
	for run := range s.runNumbered(ctx, trials) {
		s.Played++
		c := started[run.n]
		if c.ended++; run.err == nil && run.result.Failed(s.Kind) {
			c.failing++
		}
		if c.failing == 2 {
			s.Result = run.result
			return true
		}
		if c.failing == 0 {
			s.rejected[c.key] = c.ended
		}
	}
	return false
}

// nextTrial goes round the candidates, smallest first, but follows up at once on
// one that has failed. In real time, where waiting is the cost, it starts each
// twice at a go.
func (s *shrinker) nextTrial(candidates []*candidate, tries int) (next *candidate) {
	together := 2
	if s.VirtualTime != nil {
		together = 1
	}
	for _, c := range candidates {
		switch {
		case c.started >= tries+c.failing:
		case c.failing > 0:
			return c
		case next == nil || c.started/together < next.started/together:
			next = c
		}
	}
	return next
}
