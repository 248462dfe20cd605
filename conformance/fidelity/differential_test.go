package fidelity

import (
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/fakebroker/internal/fidelity"
	"example.com/fakebroker/internal/fidelity/replay"
)

var (
	sequences = flag.Int("sequences", 60, "how many sequences to generate")
	firstSeed = flag.Int("seed", 0, "the seed of the first generated sequence")
	brokers   = flag.Int("brokers", 1, "with 3, generated sequences fail over instead of waiting")
	settings  = flag.String("set", "", "more broker settings for generated sequences, as KEY=VALUE words")
)

// TestGeneratedSequences plays random requests on Kafka, then on fakebroker.
// With -record, they replace the sample in generated.txt.
func TestGeneratedSequences(t *testing.T) {
	all := suites(t)
	sample := all[slices.IndexFunc(all, (*fidelity.Suite).Generated)]
	sample.Brokers, sample.Settings = *brokers, append(sample.Settings, strings.Fields(*settings)...)
	k := startKafka(t, t, sample)

	sample.Cases = nil
	generated := 0
	for seed := range *sequences {
		c := generate(sample, *firstSeed+seed)
		sample.Cases = append(sample.Cases, c)
		generated += len(c.Steps)
	}
	var mu sync.Mutex
	compared := 0
	forEachCase(sample, func(_ int, c *fidelity.Case) {
		t.Run(c.Name, func(t *testing.T) {
			steps, err := k.play(t.Context(), c)
			if err != nil {
				t.Fatal(err)
			}
			c.Steps = untilStaleTimer(untilFreeChoice(steps))
			mu.Lock()
			compared += len(c.Steps)
			mu.Unlock()
			replay.Check(t, c)
		})
	})
	t.Logf("compared %d of %d steps in %d sequences", compared, generated, *sequences)
	if *record && *brokers == 1 && *settings == "" {
		save(t, sample)
	}
}
