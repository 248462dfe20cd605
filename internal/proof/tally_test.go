package proof

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// tally counts runs by how they ended, and by who took part.
type tally struct {
	t        *testing.T
	counts   map[string]int
	judged   int
	coverage scenario.Coverage
}

// newTally logs its counts when the test ends. Runs that judge nothing prove
// nothing, so it also requires that nearly all came to a verdict.
func newTally(t *testing.T) *tally {
	c := &tally{t: t, counts: map[string]int{}}
	t.Cleanup(func() {
		var b strings.Builder
		for _, key := range slices.Sorted(maps.Keys(c.counts)) {
			fmt.Fprintf(&b, "\n%6d  %s", c.counts[key], key)
		}
		t.Logf("%s\n%s", &b, &c.coverage)
		if c.judged < c.coverage.Runs*9/10 {
			t.Errorf("only %d of %d runs came to a verdict", c.judged, c.coverage.Runs)
		}
	})
	return c
}

// add fails the test unless the run held, or is explained.
func (c *tally) add(result *scenario.Result, err error) {
	name, outcome := result.Scenario.Name, string(result.Verdict)
	if len(result.Failures) > 0 {
		outcome += ", " + result.Failures[0].Kind
	}
	switch {
	case err != nil && spinsOnADeletedTopic(result):
		outcome = "cut short (franz-go spins on a deleted topic)"
	case err != nil:
		outcome = "not played"
		c.t.Errorf("%s: %v\n%s\n%s", name, err, result.Scenario, saved(result, name))
	case result.Verdict == assertions.Held:
	case explain(result) != "":
		outcome += " (" + explain(result) + ")"
		c.t.Logf("%s: %s", name, outcome)
	default:
		c.t.Errorf("%s: %s\n%s\n%s\n%s", name, outcome, result.Scenario, result, saved(result, name))
	}
	if result.Verdict != assertions.Inconclusive {
		c.judged++
	}
	c.counts["verdict: "+outcome]++
	c.counts["protocol: "+string(result.Scenario.Defaults.Protocol)]++
	c.counts["clients: "+players(result)]++
	c.coverage.Add(result)
}

// players says which kinds of client were started.
func players(result *scenario.Result) string {
	kinds := map[string]bool{}
	for _, client := range result.Scenario.Clients {
		started := func(e *history.Event) bool {
			return e.Client == client.Name && e.Act != nil && e.Act.Kind == history.Started
		}
		switch {
		case result.History == nil || !slices.ContainsFunc(result.History.Events, started):
		case client.Builtin:
			kinds["franz-go"] = true
		default:
			kinds[path.Base(cmp.Or(*adapter, "members"))] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(kinds)), " and ")
}
