package conform

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/report"
	"example.com/fakebroker/scenario"
)

const (
	sweepFamily  = "sweep"
	randomFamily = "random"
	// mostOfAKind limits the failures of one kind that are confirmed and listed,
	// since one bug may fail hundreds of scenarios.
	mostOfAKind = 4
)

// sweptStory takes two members through each thing that a group does.
var sweptStory = Case{Scenario: scenario.Scenario{
	Topics:  []scenario.Topic{{Name: "orders", Partitions: 4}},
	Brokers: 2,
	Clients: []scenario.Client{{Name: "a"}, {Name: "b"}},
	Steps: []scenario.Step{
		scenario.ProduceSteadily("orders", 20), scenario.Start("a"), scenario.AwaitStep("a", faults.Committing),
		scenario.Start("b"), scenario.Await(scenario.Stable), scenario.AwaitStep("b", faults.Committing),
		scenario.Stop("b"), scenario.Await(scenario.Stable),
	},
}}

// search plays the sweep and random scenarios, turn about, until the budget is
// spent. It returns those that failed, confirmed, and a line on the rest.
func (s *session) search(ctx context.Context) (suspects []*trial, note string) {
	limited, cancel := context.WithTimeout(ctx, s.Budget)
	defer cancel()
	s.Progress("searching: a clean run to sweep")
	swept := s.sweep(limited)
	played, kinds := map[string]int{}, map[string]int{}
	var held, failed, known int
	s.pool.play(limited, s.candidates(swept), func(t *trial) {
		family, _, _ := strings.Cut(t.Name, "/")
		played[family]++
		switch {
		case t.known != "":
			known++
		case t.passes > 0:
			held++
		case t.worst.status == report.Failed:
			failed++
			if kinds[family+t.worst.kind]++; kinds[family+t.worst.kind] <= mostOfAKind {
				suspects = append(suspects, t)
			}
		}
		s.Progress(fmt.Sprintf("searching: %d held, %d failed", held, failed))
	})
	s.decide(ctx, suspects)
	slices.SortFunc(suspects, func(a, b *trial) int { return strings.Compare(a.Name, b.Name) })
	total := played[sweepFamily] + played[randomFamily]
	return suspects, fmt.Sprintf("Searched for %s with seed %d: %d of the sweep's %d scenarios and %d random ones; %d held, %d failed (%d listed), %d failed as expected, %d showed neither.",
		s.Budget, s.Seed, played[sweepFamily], len(swept), played[randomFamily], held, failed, len(suspects), known, total-held-failed-known)
}

// sweep returns each fault at each request of both members, in the seed's order.
func (s *session) sweep(ctx context.Context) []scenario.Scenario {
	story := sweptStory
	story.Description = "The sweep: one fault that a broker or a network can cause, at one request of a clean run."
	if s.lacks(story) != "" {
		return nil
	}
	clean, err := s.runner.Run(ctx, s.fit(story))
	if err != nil {
		return nil
	}
	swept := scenario.Sweep(clean, "a", "b")
	rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(swept), func(i, j int) { swept[i], swept[j] = swept[j], swept[i] })
	return swept
}

func (s *session) candidates(swept []scenario.Scenario) iter.Seq[*trial] {
	base := Case{Scenario: scenario.Scenario{Description: "Drawn at random from what deploys, networks and brokers do to a group."}}
	generator := scenario.Generator{Seed: s.Seed, Base: s.fit(base), MaxClients: 3}
	if s.lacks(sweptStory) != "" {
		generator.MaxClients = 1
	}
	playable := func(story scenario.Scenario) bool {
		return s.lacks(Case{Scenario: story}) == "" && !slices.ContainsFunc(story.Steps, func(step scenario.Step) bool {
			return s.client.refresh == 0 && step.Inject != nil && (step.Inject.Effect.AddPartitions != nil || step.Inject.Effect.Leaderless != nil)
		})
	}
	return func(yield func(*trial) bool) {
		for n := 0; ; n++ {
			random := generator.Scenario(n)
			random.Name = randomFamily + "/" + random.Name
			next := []scenario.Scenario{random}
			if n < len(swept) {
				swept[n].Name = sweepFamily + "/" + strings.TrimPrefix(swept[n].Name, "sweep-")
				next = append(next, swept[n])
			}
			for _, story := range next {
				if playable(story) && !yield(&trial{Case: s.Expected.allow(Case{Scenario: story}), least: 1}) {
					return
				}
			}
		}
	}
}
