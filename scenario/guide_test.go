package scenario_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// docs/property-testing.md shows these. Its first test fails by design, and so is
// in testdata/guide, which .ci/steps/22-examples runs.

func TestGuideRegression(t *testing.T) {
	t.Parallel()
	consume := plainConsumer

	scenario.Runner{Consumer: scenario.Func(consume)}.Replay(t, "testdata/regressions/lost-batch.json")
}

func TestGuideOwnRecordsAndMoves(t *testing.T) {
	needVirtualTime(t)
	consume := plainConsumer

	runner := scenario.Runner{
		Consumer: scenario.Func(consume),
		Payload: func(_ string, n int) scenario.Record {
			return scenario.Record{Value: scenario.Payload(fmt.Sprintf(`{"order": %d}`, n))}
		},
		Promises: history.Promises{CommitsOnRevoke: true, StopsOnRevoke: true, MetadataRefresh: time.Second},
	}
	generator := scenario.Generator{
		Base:      scenario.Scenario{Topics: []scenario.Topic{{Name: "orders"}}, Defaults: scenario.Client{Group: "billing"}},
		Protocols: []scenario.Protocol{scenario.Cooperative},
		Weights:   map[string]int{"crash": 20, "restart-broker": 0},
	}

	poison := scenario.Move{Name: "poison", Weight: 5, Draw: func(t *rapid.T, _ *scenario.World) []scenario.Step {
		junk := scenario.Payload(rapid.String().Draw(t, "value"))
		return []scenario.Step{scenario.ProduceRecords("orders", scenario.Record{Value: junk})}
	}}
	generator.Moves = append(scenario.DefaultMoves(), poison)

	runner.VirtualTime, generator.Runs = t, 5
	runner.Check(t, generator)
}
