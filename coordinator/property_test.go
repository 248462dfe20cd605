package coordinator_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/fakebroker/coordinator"
)

var blends = []struct {
	name   string
	styles []style
}{
	{"eager", []style{eager}},
	{"cooperative", []style{cooperative}},
	{"KIP-848", []style{modern}},
	{"migrating", []style{eager, modern}},
}

func shortSessions(t fataler, profile string) coordinator.Settings {
	return settings(t, profile, map[string]string{
		"group.consumer.session.timeout.ms": "10000", "group.consumer.min.session.timeout.ms": "1",
	})
}

// Run longer with -rapid.checks=100000.
func TestPropertyGrantsAreExclusiveAndGroupsConverge(t *testing.T) {
	for _, blend := range blends {
		for _, profile := range []string{coordinator.ProfileTest, coordinator.ProfileKafka} {
			t.Run(blend.name+"/"+profile, rapid.MakeCheck(func(t *rapid.T) {
				choose := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") }
				newWorld(t, choose, shortSessions(t, profile), blend.styles...).play(1 + choose(150))
			}))
		}
	}
}

func TestOverlapIsNoticed(t *testing.T) {
	w := newWorld(t, func(int) int { return 0 }, coordinator.Settings{}, modern)
	w.spawn()
	w.spawn()
	w.members[1].owned = w.members[0].owned
	if w.overlap() == nil || w.unsettled() == "" {
		t.Error("two owners of one partition went unnoticed")
	}
}

func TestPropertyOneSeedGivesOneTranscript(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, blend := rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom(blends).Draw(t, "blend")
		transcript := func() string {
			w := newWorld(t, rand.New(rand.NewPCG(seed, 0)).IntN, shortSessions(t, coordinator.ProfileTest), blend.styles...)
			w.trace = &tracer{}
			w.play(200)
			return w.trace.String()
		}
		if diff := cmp.Diff(transcript(), transcript()); diff != "" {
			t.Fatal(diff)
		}
	})
}
