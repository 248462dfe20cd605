//go:build synctests

package examples

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/scenario"
)

var (
	groupSizes     = flag.String("members", "10", "the group sizes of the headline table, such as 10,100,1000")
	slowestHandler = flag.Duration("slowest-handler", time.Second, "handler times in the headline table run from a tenth of this up to this")
)

const (
	// leaves is how many members leave, one at a time.
	leaves = 5
	// recordEvery is how often each partition gets a record.
	recordEvery = 4 * time.Second
)

// TestHeadline prints how long partitions go unfetched when a member leaves.
// docs/examples.md gives the method.
func TestHeadline(t *testing.T) {
	table := "| Members | | Eager | Cooperative | KIP-848 |\n|---|---|---|---|---|\n"
	for size := range strings.SplitSeq(*groupSizes, ",") {
		members, err := strconv.Atoi(size)
		if err != nil || members <= leaves {
			t.Fatalf("-members: %q is not a number above %d", size, leaves)
		}
		var counts, move, stay string
		for _, protocol := range []scenario.Protocol{scenario.Eager, scenario.Cooperative, scenario.KIP848} {
			t.Run(size+"/"+string(protocol), func(t *testing.T) {
				moved, stayed := pausesAtLeaves(t, members, protocol)
				counts += fmt.Sprintf(" %.1f |", float64(len(moved))/leaves)
				move, stay = move+cell(moved), stay+cell(stayed)
			})
		}
		table += fmt.Sprintf("| %d | Partitions that move |%s\n| | Their pause |%s\n| | The pause of the rest |%s\n", members, counts, move, stay)
	}
	fmt.Printf("\nWhen one member leaves. Pauses are the median (and the longest) over all partitions and %d leaves.\n"+
		"Heartbeats every 3s, or 5s with KIP-848. Handlers take %s to %s.\n\n%s\n", leaves, *slowestHandler/10, *slowestHandler, table)
}

func cell(pauses []time.Duration) string {
	slices.Sort(pauses)
	return fmt.Sprintf(" %.1f s (%.1f s) |", pauses[len(pauses)/2].Seconds(), pauses[len(pauses)-1].Seconds())
}

// leavesInTurn is a busy group on Kafka's default timings, with a partition for each member.
func leavesInTurn(members int, protocol scenario.Protocol) scenario.Scenario {
	s := scenario.Scenario{
		Profile: "kafka", SkipProbe: true,
		Topics: []scenario.Topic{{Name: "orders", Partitions: int32(members)}},
		Defaults: scenario.Client{
			Protocol: protocol, TimePerRecord: scenario.Duration(*slowestHandler / 10), MaxTimePerRecord: scenario.Duration(*slowestHandler),
		},
		Steps: []scenario.Step{scenario.Start(scenario.All), scenario.Await(scenario.Stable), scenario.ProduceSteadily("", float64(members)/recordEvery.Seconds())},
	}
	for i := range members {
		s.Clients = append(s.Clients, scenario.Client{Name: fmt.Sprint("member-", i)})
	}
	// A pause depends on where a leave falls between two heartbeats, so that is left to chance.
	chance := rand.New(rand.NewPCG(uint64(members), 0))
	for _, i := range chance.Perm(members)[:leaves] {
		calm := 2*time.Second + time.Duration(chance.Int64N(int64(5*time.Second)))
		s.Steps = append(s.Steps, scenario.Wait(calm), scenario.Stop(s.Clients[i].Name), scenario.Await(scenario.Stable))
	}
	s.Steps = append(s.Steps, scenario.Wait(2**slowestHandler))
	return s
}

// pausesAtLeaves returns each partition's pause at each leave, by whether it changed hands.
func pausesAtLeaves(t *testing.T, members int, protocol scenario.Protocol) (moved, stayed []time.Duration) {
	result, err := scenario.Runner{VirtualTime: t}.Run(t.Context(), leavesInTurn(members, protocol))
	if err != nil || result.Verdict != assertions.Held {
		t.Fatal(err, result)
	}
	var times []time.Duration
	for i, step := range result.Scenario.Steps {
		if step.Stop != nil {
			times = append(times, result.StepTimes[i])
		}
	}
	times = append(times, result.Checks.Timeline().End-1)
	partitions := result.Checks.Timeline().Groups[0].Partitions
	for i := range leaves {
		shares := map[string]int{}
		for _, p := range partitions {
			shares[ownerAt(p, times[i+1])]++
		}
		for _, p := range partitions {
			pause, owner := longestPause(p, times[i], times[i+1]), ownerAt(p, times[i+1])
			if owner != ownerAt(p, times[i]) {
				moved = append(moved, pause)
				continue
			}
			// With one partition a member is done with a record before the next, so only a rebalance can stop its fetching.
			if stayed = append(stayed, pause); pause > 0 && protocol != scenario.Eager && shares[owner] == 1 && *slowestHandler < recordEvery {
				t.Errorf("%s stayed with %s, and paused for %s", p.Partition, owner, pause)
			}
		}
	}
	if figure := result.Checks.Figures.Groups[0].Pauses; len(moved) < leaves || slices.Max(moved) == 0 || slices.Max(moved) > figure.LongestMoved {
		t.Fatalf("%d leaves gave the pauses %v, and the figures %+v", leaves, moved, figure)
	}
	return moved, stayed
}
