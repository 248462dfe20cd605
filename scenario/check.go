package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/shell"
)

// T is the part of a test that this package needs. Both *testing.T and *rapid.T
// have it.
type T interface {
	Helper()
	Name() string
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// The environment variables that steer [Runner.Check].
const (
	seedVariable   = "FAKEBROKER_SEED"
	runsVariable   = "FAKEBROKER_RUNS"
	replayVariable = "FAKEBROKER_REPLAY"
)

// Check tests a consumer against 100 generated scenarios, in real time. It is
// [Runner.Check] with every default.
func Check(t T, consumer Func) *Exploration {
	t.Helper()
	return Runner{Consumer: consumer}.Check(t, Generator{})
}

// Check plays generated scenarios. If one fails, it shrinks it, saves it with its
// history, and stops the test with the command that replays it. It also stops
// the test if no scenario held, since nothing was shown.
//
// FAKEBROKER_RUNS and FAKEBROKER_SEED (a number, or "random") override the
// generator's. FAKEBROKER_REPLAY names a saved scenario to play instead.
func (r Runner) Check(t T, g Generator) *Exploration {
	t.Helper()
	g.Base.Defaults, g.Upstream = g.Base.Defaults.over(r.Defaults), g.Upstream || len(r.Upstream) > 0
	if err := cmp.Or(g.readEnvironment(), g.Validate()); err != nil {
		t.Fatalf("%v", err)
	}
	return r.check(t, g.Scenarios(), func(n int) string { return fmt.Sprintf("%s=%d %s=%d ", seedVariable, g.Seed, runsVariable, n) })
}

// CheckSweep plays a scenario, which must hold, and then its [Sweep], as
// [Runner.Check] plays generated ones.
func (r Runner) CheckSweep(t T, s Scenario, clients ...string) *Exploration {
	t.Helper()
	for _, name := range clients {
		if err := unknown("client", name, s.clientNames()); err != nil {
			t.Fatalf("sweep: %v", err)
		}
	}
	return r.check(t, slices.Values(Sweep(r.Require(t, s), clients...)), func(int) string { return "" })
}

// Require plays one scenario, and stops the test unless it holds. A failing run
// is saved, and is not shrunk.
func (r Runner) Require(t T, s Scenario) *Result {
	t.Helper()
	result, err := r.Run(context.Background(), s)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if result.Verdict != assertions.Held {
		saved, _ := r.save(t, result)
		t.Fatalf("%s\n\n%s", result, saved)
	}
	return result
}

func (g *Generator) readEnvironment() (err error) {
	if runs := os.Getenv(runsVariable); runs != "" {
		if g.Runs, err = strconv.Atoi(runs); err != nil || g.Runs < 1 {
			return fmt.Errorf("%s: want a number above 0, not %q", runsVariable, runs)
		}
	}
	switch seed := os.Getenv(seedVariable); seed {
	case "":
	case "random":
		g.Seed = uint64(rand.Uint32())
	default:
		if g.Seed, err = strconv.ParseUint(seed, 10, 64); err != nil {
			return fmt.Errorf(`%s: want a number or "random", not %q`, seedVariable, seed)
		}
	}
	return nil
}

// check is given the settings that would bring back the first n scenarios, for
// one that cannot be saved.
func (r Runner) check(t T, scenarios iter.Seq[Scenario], regenerate func(n int) string) *Exploration {
	t.Helper()
	if path := os.Getenv(replayVariable); path != "" {
		return r.Replay(t, path)
	}
	x, err := r.Explore(context.Background(), scenarios)
	switch {
	case err != nil:
		t.Fatalf("%v", err)
	case x.Failed != nil:
		r.save(t, x.Failed) // The test may time out while it shrinks.
		surest := r.surest(context.Background(), x.Failed, scenarios)
		shrunk := r.Shrink(context.Background(), surest)
		saved, path := r.save(t, shrunk.Result)
		settings := regenerate(x.FailedAt)
		if path != "" {
			settings = replayVariable + "=" + shell.Quote(path) + " "
		}
		t.Fatalf("%s\n%s\n\n%s\nreplay it with:\n  %s%s", describeShrunk(x.FailedAt, surest.Scenario, shrunk), shrunk.Result, saved, settings, testCommand(t))
	case x.Held == 0 && x.LastUnjudged != nil:
		t.Fatalf("%s, so nothing was shown. The last:\n%s\n%s", x, x.LastUnjudged.Scenario, x.LastUnjudged)
	case x.Held == 0:
		t.Fatalf("%s, so nothing was shown", x)
	}
	t.Logf("%s\n%s", x, &x.Coverage)
	return x
}

func describeShrunk(foundAt int, from Scenario, shrunk *Shrunk) string {
	text := fmt.Sprintf("%s: found in scenario %d, and shrunk from %d steps (%s) to %d", shrunk.Kind, foundAt,
		len(from.Steps), from.Name, len(shrunk.Result.Scenario.Steps))
	if shrunk.OutOfTime {
		text += " before Runner.ShrinkTime ran out"
	}
	return fmt.Sprintf("%s.\nPlayed again, it failed %d times in %d.\n\n%s", text, shrunk.Failed, shrunk.Tried, shrunk.Result.Scenario)
}

// save returns what to tell the user, and the scenario's path if it was saved.
func (r Runner) save(t T, result *Result) (text, scenarioPath string) {
	scenarioPath, historyPath, err := result.Save(cmp.Or(r.SaveDir, filepath.Join("testdata", "fakebroker")), t.Name())
	var lines []string
	if historyPath != "" {
		lines = append(lines, "history:  "+historyPath)
	}
	if err != nil {
		return strings.Join(append(lines, err.Error()), "\n"), ""
	}
	return strings.Join(append(lines, "scenario: "+scenarioPath), "\n"), scenarioPath
}

// Replay plays a scenario that [Runner.Check] saved, 20 times, and stops the
// test if it fails even once. A shrunk scenario is too small to give every check
// something to judge, so it need not hold; but some check must have judged it.
func (r Runner) Replay(t T, path string) *Exploration {
	t.Helper()
	const runs = 20
	s, err := readSaved(path)
	if err != nil {
		t.Fatalf("replay: %v", err)
	}
	x, failures := &Exploration{}, 0
	for result, err := range r.RunAll(context.Background(), copies(s, runs)) {
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if len(result.Failures) > 0 {
			x.Failed, failures = result, failures+1
		} else {
			x.add(result)
		}
	}
	if x.Failed != nil {
		t.Fatalf("%s failed %d times in %d.\n\n%s\n%s", path, failures, runs, s, x.Failed)
	}
	if slices.Max(slices.Collect(maps.Values(x.Coverage.Checks))) == 0 {
		t.Fatalf("%s gave no check anything to judge, so nothing was shown", path)
	}
	t.Logf("%s failed 0 times in %d", path, runs)
	return x
}

func readSaved(path string) (s Scenario, err error) {
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fmt.Errorf("%s is not a scenario as a test saves them (load YAML with scenariofile.Load): %w", path, err)
	}
	return s, nil
}

// testCommand runs this test alone, from any directory.
func testCommand(t T) string {
	command := "go test"
	if dir, err := os.Getwd(); err == nil {
		command += " -C " + shell.Quote(dir)
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "-tags" {
				command += " -tags " + shell.Quote(setting.Value)
			}
		}
	}
	return command + " -count=1 -run " + shell.Quote("^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
}
