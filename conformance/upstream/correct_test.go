package upstream

import (
	"cmp"
	"context"
	"flag"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/proof"
	"example.com/fakebroker/scenario"
)

var (
	seed = flag.Uint64("seed", 1, "the seed of the generated scenarios")
	runs = flag.Int("runs", 0, "how many scenarios to generate (default 6, or 100 with -long)")
)

// generator has franz-go and protocol-level members play, apart or in one group.
func generator() scenario.Generator {
	g := scenario.Generator{Seed: *seed, Runs: cmp.Or(*runs, 6), MaxMoves: 3, Upstream: true}
	if *long {
		g.Runs, g.MaxMoves = cmp.Or(*runs, 100), 8
	}
	g.Vary = func(t *rapid.T, s *scenario.Scenario) {
		if !*long {
			s.Defaults.Commit = scenario.CommitAuto // on a slow machine, franz-go's queue of async commits can be a true alarm
		}
		scenario.VaryClients(t, s)
		onlyFranzGo := rapid.Bool().Draw(t, "only franz-go")
		for i := range s.Clients {
			s.Clients[i].Builtin = onlyFranzGo || rapid.Bool().Draw(t, "franz-go")
		}
	}
	return g
}

// TestCorrectClientsAreNeverFlagged plays scenarios in waves. With -long, a
// broker dies in the middle of each wave and stays dead to its end.
func TestCorrectClientsAreNeverFlagged(t *testing.T) {
	shareUnlessLong(t)
	verdicts, waves := map[assertions.Verdict]int{}, 0
	for wave := range slices.Chunk(slices.Collect(generator().Scenarios()), waveSize) {
		victim := waves % len(cluster.Addrs)
		if waves++; *long {
			killAmid(wave, victim)
		}
		for result, err := range runner(proof.Consumer{}).RunAll(t.Context(), slices.Values(wave)) {
			verdicts[result.Verdict]++
			switch name := result.Scenario.Name; {
			case err != nil:
				t.Errorf("%s was not played: %v\n%s", name, err, report(result, name))
			case len(result.Failures) > 0:
				t.Errorf("%s", report(result, name))
			case result.Verdict != assertions.Held:
				t.Logf("%s", report(result, name))
			}
		}
		if t.Logf("after wave %d: %v", waves, verdicts); *long {
			revive(t, victim)
		}
	}
	if verdicts[assertions.Held] == 0 {
		t.Error("no scenario held, so nothing was shown")
	}
}

// killAmid holds each scenario at a different step until all run, lets them go
// on, and kills the broker while they do.
func killAmid(wave []scenario.Scenario, broker int) {
	kill := sync.OnceValue(func() error {
		time.Sleep(300 * time.Millisecond)
		return cluster.Kill(broker)
	})
	meet := meeting(len(wave), func() error {
		go kill() //nolint:errcheck // each scenario's last step returns the error
		return nil
	})
	killed := scenario.Step{Do: func(context.Context, *fakebroker.Cluster) error { return kill() }}
	for i := range wave {
		steps := wave[i].Steps
		wave[i].Steps = append(slices.Insert(steps, 1+i%len(steps), meet), killed)
	}
}
