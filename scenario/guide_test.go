package scenario_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// The guide's first test fails by design. CI runs it, in .ci/steps/22-examples.
const firstTest = "testdata/guide/billing_test.go"

func TestTheGuideShowsOnlyCodeThatRuns(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	tested := words(read("guide_test.go") + read(firstTest) + read("search_test.go"))
	blocks := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllStringSubmatch(read("../docs/property-testing.md"), -1)
	for _, block := range blocks {
		if !strings.Contains(tested, words(block[1])) {
			t.Errorf("no test has this code of the guide's:\n%s", block[1])
		}
	}
	if len(blocks) == 0 {
		t.Error("the guide has no code")
	}
}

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
