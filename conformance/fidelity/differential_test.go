package fidelity

import (
	"flag"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fakebroker/internal/fidelity"
	"example.com/fakebroker/internal/fidelity/replay"
)

var (
	sequences = flag.Int("sequences", 60, "how many sequences to generate; a third of them wait, and need -long")
	firstSeed = flag.Int("seed", 0, "the seed of the first generated sequence")
	brokers   = flag.Int("brokers", 1, "with 3, generated sequences fail over instead of waiting")
	stretch   = flag.Int("stretch", 1, "multiply the waits and timeouts of generated sequences by 2 or 3, for a busy machine")
	settings  = flag.String("set", "", "more broker settings for generated sequences, as KEY=VALUE words")
)

// TestGeneratedSequences plays random requests on Kafka, then on fakebroker.
// With -long and -record, they replace the sample in generated.txt.
func TestGeneratedSequences(t *testing.T) {
	sample := sample(t)
	sample.Brokers, sample.Settings = *brokers, append(sample.Settings, strings.Fields(*settings)...)
	k := clusterFor(t, sample)

	sample.Cases = nil
	for seed := range *sequences {
		sample.Cases = append(sample.Cases, generate(sample, *firstSeed+seed, *stretch))
	}
	var mu sync.Mutex
	var played, generated, compared int
	forEachCase(sample, usualGap*time.Duration(*stretch), func(_ int, c *fidelity.Case) {
		t.Run(c.Name, func(t *testing.T) {
			steps, err := k.play(t.Context(), c, usualLag*time.Duration(*stretch))
			if err != nil {
				t.Fatal(err)
			}
			c.Steps = untilStaleTimer(untilFreeChoice(steps))
			mu.Lock()
			played, generated, compared = played+1, generated+len(steps), compared+len(c.Steps)
			mu.Unlock()
			replay.Check(t, c)
		})
	})
	t.Logf("compared %d of %d steps in %d sequences", compared, generated, played)
	if *record && *long && *brokers == 1 && *settings == "" && !t.Failed() {
		save(t, sample)
	}
}
