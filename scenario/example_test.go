package scenario_test

import (
	"context"
	"fmt"
	"log"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

func ExampleRunner_Run() {
	result, err := scenario.Runner{Consumer: scenario.Builtin{}}.Run(context.Background(), scenario.Scenario{
		Name:    "lost-reply",
		Topics:  []scenario.Topic{{Name: "orders", Partitions: 4}},
		Clients: []scenario.Client{{Name: "a"}, {Name: "b"}},
		Steps: []scenario.Step{
			scenario.Inject(faults.LoseReply("a", history.APIOffsetCommit).Once()),
			scenario.Start("a"),
			scenario.Produce("orders", 100),
			scenario.Await(scenario.Drained),
			scenario.Start("b"),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Summary())
	// Output: scenario lost-reply held
}

func ExampleGenerator() {
	generator := scenario.Generator{Seed: 1, Runs: 3, Moves: scenario.Only("join", "crash", "error")}
	for s := range generator.Scenarios() {
		fmt.Println(s.Name, s.Validate())
	}
	// Output:
	// seed-1-0 <nil>
	// seed-1-1 <nil>
	// seed-1-2 <nil>
}
