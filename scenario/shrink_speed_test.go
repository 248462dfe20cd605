//go:build synctests && unix

package scenario_test

import (
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// TestShrinkingCost is a benchmark, like TestScenarioRate. Run it with
// SHRINK_STEPS=20 to shrink that many steps, and ten times as many, to the two that matter.
func TestShrinkingCost(t *testing.T) {
	usual, _ := strconv.Atoi(os.Getenv("SHRINK_STEPS"))
	if usual == 0 {
		t.Skip("set SHRINK_STEPS to measure")
	}
	r := quick(t, scenario.Func(plainConsumer))
	r.ShrinkTime, r.Checks = time.Hour, []assertions.Check{{Name: "b-never-crashes", Judge: func(q *assertions.Inquiry) {
		if q.Pass(); count(q.History(), acts("b", history.Crashed)) > 0 {
			q.Fail(assertions.Finding{Summary: "b crashed"})
		}
	}}}
	for _, steps := range []int{usual, 10 * usual} {
		filler := slices.Repeat([]scenario.Step{scenario.Produce("", 5), scenario.Restart("a"), scenario.Wait(time.Second)}, steps/6)
		s := story(slices.Concat([]scenario.Step{scenario.Start("a", "b")}, filler, []scenario.Step{scenario.Crash("b")}, filler)...)
		began := processorTime()
		failed := play(t, r, s)
		played := processorTime()
		shrunk := r.Shrink(t.Context(), failed)
		if left := shrunk.Result.Scenario; len(left.Steps) != 2 {
			t.Fatalf("shrunk only to\n%s", left)
		}
		t.Logf("%d steps: %s of CPU to play, and %s to shrink in %d runs", len(s.Steps),
			(played - began).Round(time.Millisecond), (processorTime() - played).Round(time.Millisecond), shrunk.Played)
	}
}
