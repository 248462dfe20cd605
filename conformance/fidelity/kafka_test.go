package fidelity

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/internal/fidelity"
	"golang.org/x/sync/errgroup"
)

const caseFolder = "../../internal/fidelity/cases/"

var record = flag.Bool("record", false, "write Kafka's replies into the case files instead of comparing them")

func suites(t *testing.T) []*fidelity.Suite {
	t.Helper()
	all, err := fidelity.Suites()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func sample(t *testing.T) *fidelity.Suite {
	t.Helper()
	all := suites(t)
	return all[slices.IndexFunc(all, (*fidelity.Suite).Generated)]
}

// TestKafkaGivesTheRecordedReplies keeps the case files true to a real Kafka.
// Without -long it plays only what no load on the machine can change, on one cluster.
func TestKafkaGivesTheRecordedReplies(t *testing.T) {
	written, usual := slices.DeleteFunc(suites(t), (*fidelity.Suite).Generated), setupOf(sample(t))
	slices.SortStableFunc(written, func(a, b *fidelity.Suite) int { return strings.Compare(setupOf(a), setupOf(b)) })
	for _, s := range written {
		if *long || setupOf(s) == usual {
			t.Run(s.Name, func(t *testing.T) { playSuite(t, clusterFor(t, s), s) })
		}
	}
}

const usualGap = 300 * time.Millisecond

// forEachCase runs cases side by side. Those that wait mostly sleep, so many
// run at once, started apart so that their bursts of requests do not collide.
func forEachCase(s *fidelity.Suite, apart time.Duration, run func(int, *fidelity.Case)) {
	for _, timed := range []bool{false, true} {
		var g errgroup.Group
		switch {
		case s.Brokers > 1:
			g.SetLimit(1) // a failover moves every group
		case timed:
			g.SetLimit(30)
		default:
			g.SetLimit(4)
		}
		for i, c := range s.Cases {
			if c.Waits() != timed || timed && !*long {
				continue
			}
			g.Go(func() error { run(i, c); return nil })
			if timed {
				time.Sleep(apart)
			}
		}
		_ = g.Wait() // run reports its own failures
	}
}

func playSuite(t *testing.T, k *cluster, s *fidelity.Suite) {
	recorded := make([][]fidelity.Step, len(s.Cases))
	forEachCase(s, usualGap, func(i int, c *fidelity.Case) {
		t.Run(c.Name, func(t *testing.T) { recorded[i] = playCase(t, k, c) })
	})
	if *record {
		for i, c := range s.Cases {
			if recorded[i] != nil {
				c.Steps = recorded[i][len(recorded[i])-len(c.Steps):]
			}
		}
		save(t, s)
	}
}

func playCase(t *testing.T, k *cluster, c *fidelity.Case) []fidelity.Step {
	got, err := k.play(t.Context(), c, usualLag)
	if err != nil {
		t.Fatal(err)
	}
	if diff := fidelity.Diff(c.Script(), got); diff != "" && !*record {
		t.Errorf("Kafka no longer gives the recorded replies:\n%s", diff)
	}
	return got
}

func save(t *testing.T, s *fidelity.Suite) {
	if err := os.WriteFile(caseFolder+s.Name+".txt", []byte(s.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}
