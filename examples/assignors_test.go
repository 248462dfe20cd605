package examples

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// TestAssignors compares them side by side: go test -run Assignors -v ./examples | grep shares
func TestAssignors(t *testing.T) {
	t.Parallel()
	// Each member's share, sorted. Nil means that it depends on the order of random member ids.
	even := []int{4, 4, 4}
	for _, c := range []struct {
		protocol     scenario.Protocol
		assignor     string
		equal, mixed []int
		sticky       bool
	}{
		{scenario.Eager, "range", []int{3, 3, 6}, nil, false},
		{scenario.Eager, "roundrobin", even, nil, false},
		{scenario.Eager, "sticky", even, even, false}, // franz-go's forgets what it had when it revokes it.
		{scenario.Cooperative, "cooperative-sticky", even, even, true},
		{scenario.KIP848, "uniform", even, even, true},
		{scenario.KIP848, "range", []int{3, 3, 6}, nil, false},
	} {
		t.Run(c.assignor, func(t *testing.T) {
			t.Parallel()
			for file, want := range map[string][]int{"assignors-equal.yaml": c.equal, "assignors-mixed.yaml": c.mixed} {
				each(t, file, []scenario.Protocol{c.protocol}, func(e *example) {
					e.Defaults.Assignor = []string{c.assignor}
					o := e.play()
					held := map[string]int{}
					for _, p := range o.timeline().Partitions {
						held[ownerAt(p, o.began("stop"))]++
					}
					shares, leave := slices.Sorted(maps.Values(held)), o.Rebalances[len(o.Rebalances)-1]
					fmt.Fprintf(e.t.Output(), "%-15s %-11s %-18s shares %v; a leave moves %d, of at least %d\n", e.Name, c.protocol, c.assignor, shares, leave.Moved, leave.MinimumMoved)
					if want != nil {
						equal(e, "shares", shares, want)
					} else {
						o.expect(held["c"] >= 7, "c has %d of 12 partitions, want at least 7", held["c"])
					}
					if c.sticky && file == "assignors-equal.yaml" {
						equal(e, "partitions moved", leave.Moved, held["a"])
					}
				})
			}
		})
	}
}

func TestMixedVersions(t *testing.T) {
	t.Parallel()
	each(t, "mixed-assignors.yaml", []scenario.Protocol{scenario.Eager}, func(e *example) {
		o := e.play()
		var votes []string
		for _, event := range o.History.Events {
			if x := event.Exchange; x != nil && x.API == history.APIJoinGroup && event.Client == "new-1" && x.Reply != nil && x.Reply.Error == 0 {
				votes = append(votes, x.Reply.Protocol)
			}
		}
		equal(e, "assignors chosen", slices.Compact(votes), []string{"cooperative-sticky", "range", "cooperative-sticky"})
		o.held("one-owner-per-partition")
	})
	each(t, "mixed-protocols.yaml", classic, func(e *example) {
		for _, step := range e.Steps {
			if step.With != nil && step.With.Protocol != scenario.KIP848 {
				step.With.Protocol = e.Defaults.Protocol
			}
		}
		o := e.play()
		var types []string
		for _, migration := range o.coordinator(history.GroupMigrated) {
			types = append(types, migration.Coordinator.Type)
		}
		equal(e, "the group's types", types, []string{"consumer", "classic"})
		o.held("one-owner-per-partition")
	})
}
