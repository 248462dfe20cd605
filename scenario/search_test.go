package scenario_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

func TestGeneratedScenariosAreValidAndRepeat(t *testing.T) {
	g := scenario.Generator{Seed: 7, Weights: map[string]int{"recreate-topic": 1, "advance-log-start": 1}, Vary: scenario.VaryClients}
	g.Base.Topics, g.Base.Defaults.Topics = []scenario.Topic{{Name: "x"}, {Name: "y"}}, []string{"x", "y"}
	rapid.Check(t, func(t *rapid.T) {
		s := g.Rapid().Draw(t, "scenario")
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		for _, step := range s.Steps {
			if f := step.Inject; f != nil && (!f.Optional || !f.Effect.OnCluster() && f.Lasts == 0 && f.Match.Times == 0) {
				t.Fatalf("%s must be optional, and end by itself", f)
			}
		}
	})
	if diff := cmp.Diff(g.Scenario(3), g.Scenario(3)); diff != "" || g.Scenario(3).String() == g.Scenario(4).String() {
		t.Errorf("a number must name one scenario\n%s", diff)
	}
}

func TestMovesFollowTheirWeights(t *testing.T) {
	waits := func(name string, weight int, d time.Duration) scenario.Move {
		return scenario.Move{Name: name, Weight: weight, Draw: func(*rapid.T, *scenario.World) []scenario.Step { return []scenario.Step{scenario.Wait(d)} }}
	}
	g := scenario.Generator{Runs: 1000, Moves: []scenario.Move{waits("x", 1, 1), waits("y", 1, 2), waits("z", 1, 3)}, Weights: map[string]int{"y": 3, "z": 0}}
	drawn := map[scenario.Duration]float64{}
	for s := range g.Scenarios() {
		for _, step := range s.Steps {
			drawn[step.Wait]++
		}
	}
	if ratio := drawn[2] / drawn[1]; ratio < 2.7 || ratio > 3.3 || drawn[3] > 0 {
		t.Errorf("drew %v, %v and %v for the weights 1, 3 and 0", drawn[1], drawn[2], drawn[3])
	}
	wantText(t, scenario.Generator{Weights: map[string]int{"crsh": 1}}.Validate(), `did you mean "crash"`)
	wantText(t, scenario.Generator{Base: story(scenario.Stop("z"))}.Validate(), `undefined client "z"`)
}

// sometimes is violated, one time in n, in a run where a client crashed after
// another had stopped.
func sometimes(n int64) assertions.Check {
	var runs atomic.Int64
	return assertions.Check{Name: "flaky", Judge: func(q *assertions.Inquiry) {
		events := q.History().Events
		stop := slices.IndexFunc(events, acts("a", history.Stopped))
		if q.Pass(); stop >= 0 && slices.ContainsFunc(events[stop:], acts("b", history.Crashed)) && runs.Add(1)%n == 0 {
			q.Fail(assertions.Finding{Summary: "it happened"})
		}
	}}
}

func TestShrinkingSurvivesAFailureThatComesAndGoes(t *testing.T) {
	needVirtualTime(t)
	s := story(scenario.Start("b"), scenario.Produce("", 20), stable, scenario.Start("a"), scenario.Restart("b"), drained,
		scenario.Stop("a"), scenario.Wait(time.Second), scenario.Produce("", 3), scenario.Crash("b"))
	r := quick(t, nil)
	r.Checks, r.ShrinkTime = []assertions.Check{sometimes(5)}, 10*time.Minute
	failed, err := r.Repeat(t.Context(), s, 10)
	if err != nil || len(failed) == 0 {
		t.Fatal(failed, err)
	}
	shrunk := r.Shrink(t.Context(), failed[0])
	want := []scenario.Step{scenario.Start("a", "b"), scenario.Stop("a"), scenario.Crash("b")}
	if diff := cmp.Diff(want, shrunk.Result.Scenario.Steps); diff != "" || shrunk.Failed != 4 || shrunk.Tried != 20 {
		t.Errorf("%+v\n%s", *shrunk, diff)
	}
}

func TestARareFailureGivesWayToASureOne(t *testing.T) {
	needVirtualTime(t)
	var runs atomic.Int64
	firstOrAfterACrash := assertions.Check{Name: "flaky", Judge: func(q *assertions.Inquiry) {
		if q.Pass(); runs.Add(1) == 1 || slices.ContainsFunc(q.History().Events, acts("a", history.Crashed)) {
			q.Fail(assertions.Finding{Summary: "it happened"})
		}
	}}
	r := quick(t, nil)
	r.Checks, r.Parallel, r.ShrinkTime = []assertions.Check{firstOrAfterACrash}, 1, 10*time.Minute
	g := scenario.Generator{Base: story(scenario.Start("a")), Moves: scenario.Only("join", "crash"), MaxMoves: 1}
	for slices.ContainsFunc(g.Scenario(0).Steps, func(s scenario.Step) bool { return s.Crash != nil }) {
		g.Seed++
	}
	wantText(t, failureOf(func(t scenario.T) { r.Check(t, g) }), "found in scenario 1,", "2. crash a", "failed 20 times in 20")
}

func TestAFailureIsShrunkSavedAndReplayed(t *testing.T) {
	needVirtualTime(t)
	r := quick(t, nil)
	r.Defaults.Commit, r.ShrinkTime = scenario.CommitBeforeProcessing, 10*time.Minute
	g := scenario.Generator{Moves: scenario.Only("block", "join")}
	message := failureOf(func(t scenario.T) { r.Check(t, g) })
	wantText(t, message, "no-records-skipped: found in scenario", "times in 20", "-tags synctests", `-run '^TestBilling$/^it'\''s_eager$'`)
	saved := regexp.MustCompile(`FAKEBROKER_REPLAY=(\S+)`).FindStringSubmatch(message)
	if saved == nil {
		t.Fatal(message)
	}
	h, err := history.ReadFile(strings.Replace(saved[1], ".scenario.json", ".history.jsonl", 1))
	if err != nil || assertions.Run(h, assertions.Defaults()...).Verdict != assertions.Violated {
		t.Errorf("the saved history must show the violation: %v", err)
	}
	t.Setenv("FAKEBROKER_REPLAY", saved[1])
	wantText(t, failureOf(func(t scenario.T) { r.Check(t, g) }), "times in 20", "no-records-skipped")
	r.Consumer = scenario.Func(plainConsumer)
	r.Check(t, g)
}

func TestAScenarioWithGoCodeStillSavesItsHistory(t *testing.T) {
	r := quick(t, nil)
	result := play(t, r, story(readBack("orders", new([]string))))
	_, path, err := result.Save(r.SaveDir, "../x")
	wantText(t, err, "steps[0].do: a Go function cannot be saved")
	if _, err := os.Stat(path); err != nil || filepath.Dir(path) != r.SaveDir {
		t.Errorf("history at %q: %v", path, err)
	}
}

func TestALongNameInAnyScriptCanBeSaved(t *testing.T) {
	path, _, err := (&scenario.Result{Scenario: story(scenario.Wait(1))}).Save(t.TempDir(), strings.Repeat("再", 100))
	if err != nil || !utf8.ValidString(path) {
		t.Errorf("saved at %q: %v", path, err)
	}
}

func TestNoEvidenceIsNoPass(t *testing.T) {
	r := quick(t, scenario.Func(func(context.Context, *scenario.Env) error { return scenario.ErrUnsupported }))
	wantText(t, failureOf(func(t scenario.T) { r.Check(t, scenario.Generator{Runs: 3}) }), "3 asked for what the consumer lacks", "nothing was shown")
}

func TestAReplayWithNoEvidenceIsNoPass(t *testing.T) {
	path, _, err := (&scenario.Result{Scenario: story(scenario.Wait(1))}).Save(t.TempDir(), "nobody")
	if err != nil {
		t.Fatal(err)
	}
	r := quick(t, nil)
	wantText(t, failureOf(func(t scenario.T) { r.Replay(t, path) }), "nothing was shown")
}

func TestTheSweepStrikesEachRequest(t *testing.T) {
	needVirtualTime(t)
	runner := quick(t, nil)
	handover := scenario.Scenario{
		Topics:  []scenario.Topic{{Name: "orders", Partitions: 2}},
		Clients: []scenario.Client{{Name: "a"}, {Name: "b"}},
		Steps: []scenario.Step{
			scenario.Start("a"), scenario.Produce("orders", 4), scenario.Await(scenario.Drained),
			scenario.Start("b"), scenario.Await(scenario.Stable),
		},
	}
	swept := runner.CheckSweep(t, handover)
	for _, api := range []history.API{history.APIFindCoordinator, history.APIJoinGroup, history.APISyncGroup, history.APIHeartbeat,
		history.APIOffsetFetch, history.APIOffsetCommit, history.APIFetch, history.APIListOffsets} {
		for _, err := range scenario.RetriableErrors(api) {
			if key := api.String() + ": " + err.Message; swept.Coverage.Errors[key] == 0 {
				t.Errorf("no client was sent %s", key)
			}
		}
	}
	wantText(t, &swept.Coverage, "lose_reply", "member-removed: session-timeout", "classic group: Stable > PreparingRebalance", "never reached")

	runner.Consumer = scenario.Func(func(ctx context.Context, env *scenario.Env) error {
		ctx, fail := context.WithCancelCause(ctx)
		lost := kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) { fail(errors.New("lost my partitions")) })
		return errors.Join(consumeWith(ctx, env.KgoOptions(lost), env.Processed), context.Cause(ctx))
	})
	wantText(t, failureOf(func(t scenario.T) { runner.CheckSweep(t, handover) }), "client-exited", "inject swept", "lost my partitions")
}
