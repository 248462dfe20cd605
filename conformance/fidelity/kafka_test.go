package fidelity

import (
	"flag"
	"fmt"
	"os"
	"sync"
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

// TestKafkaGivesTheRecordedReplies keeps the case files true to a real Kafka.
// Suites with the same settings share a cluster, and the clusters run side by side.
func TestKafkaGivesTheRecordedReplies(t *testing.T) {
	byCluster := map[string][]*fidelity.Suite{}
	for _, s := range suites(t) {
		if !s.Generated() {
			key := fmt.Sprint(s.Brokers, s.Settings)
			byCluster[key] = append(byCluster[key], s)
		}
	}
	var wg sync.WaitGroup
	for _, sharing := range byCluster {
		wg.Go(func() {
			var k *kafka // started only if -run picks one of its suites
			owner := t
			for _, s := range sharing {
				t.Run(s.Name, func(t *testing.T) {
					if k == nil {
						k = startKafka(t, owner, s)
					}
					playSuite(t, k, s)
				})
			}
		})
	}
	wg.Wait()
}

// forEachCase runs cases side by side. Those that wait mostly sleep, so many
// run at once, started apart so that their bursts of requests do not collide.
func forEachCase(s *fidelity.Suite, run func(int, *fidelity.Case)) {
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
			if c.Waits() != timed {
				continue
			}
			g.Go(func() error { run(i, c); return nil })
			if timed {
				time.Sleep(130 * time.Millisecond)
			}
		}
		_ = g.Wait() // run reports its own failures
	}
}

func playSuite(t *testing.T, k *kafka, s *fidelity.Suite) {
	recorded := make([][]fidelity.Step, len(s.Cases))
	forEachCase(s, func(i int, c *fidelity.Case) {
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

func playCase(t *testing.T, k *kafka, c *fidelity.Case) []fidelity.Step {
	got, err := k.play(t.Context(), c)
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
