package proof

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
	"example.com/fakebroker/scenario/scenariofile"
)

// misspellings are faults with one wrong name, in Go and as a file has them.
var misspellings = []struct {
	name, wrong, right string
	build              func(name string) faults.Fault
	yaml               string
}{
	{"client", "alcie", Suspect, func(n string) faults.Fault { return faults.Close(n).Once() }, `{match: {client: %s, times: 1}, effect: {close: true}}`},
	{"target", "alcie", Suspect, func(n string) faults.Fault {
		return faults.Fault{Effect: faults.Effect{Expire: &faults.Target{Client: n}}}
	}, `{effect: {expire: {client: %s}}}`},
	{
		"trigger", "alcie", Suspect, func(n string) faults.Fault {
			return faults.Close("").Once().When(faults.Trigger{Step: faults.Committing, Client: n})
		},
		`{match: {when: {step: committing, client: %s}, times: 1}, effect: {close: true}}`,
	},
	{"topic", "ordres", topic, func(n string) faults.Fault { return faults.Close(Suspect).OnTopic(n).Once() }, `{match: {topic: %s, times: 1}, effect: {close: true}}`},
	{"grown topic", "ordres", topic, func(n string) faults.Fault { return faults.AddPartitions(n, 1) }, `{effect: {add_partitions: {topic: %s, partitions: 1}}}`},
	{"group", "gruop", group, func(n string) faults.Fault { return faults.Close(Suspect).InGroup(n).Once() }, `{match: {group: %s, times: 1}, effect: {close: true}}`},
	{"moved group", "gruop", group, func(n string) faults.Fault { return faults.MoveCoordinator(n, 0) }, `{effect: {move_coordinator: {group: %s}}}`},
	{
		"step", "committinng", "committing", func(n string) faults.Fault {
			return faults.Fault{Match: faults.Match{Step: faults.Step(n), Times: 1}, Effect: faults.Effect{Close: true}}
		},
		`{match: {step: %s, times: 1}, effect: {close: true}}`,
	},
	// In Go an API is a constant, so the slip that compiles is the other protocol's.
	{
		"API", "ConsumerGroupHeartbeat", "Heartbeat", func(n string) faults.Fault {
			return faults.Close(Suspect, map[string]history.API{"Heartbeat": history.APIHeartbeat, "ConsumerGroupHeartbeat": history.APIConsumerGroupHeartbeat}[n]).Once()
		},
		`{match: {apis: [%s], times: 1}, effect: {close: true}}`,
	},
	{"API name", "Hartbeat", "Heartbeat", nil, `{match: {apis: [%s], times: 1}, effect: {close: true}}`},
}

// requireNoticed gives run the right name, which must pass, and then the wrong one.
func requireNoticed(t *testing.T, wrong, right string, run func(name string) (complaint string)) {
	t.Helper()
	if complaint := run(right); complaint != "" {
		t.Errorf("with %q: %s", right, complaint)
	}
	if complaint := run(wrong); !strings.Contains(complaint, wrong) {
		t.Errorf("the complaint does not name %q: %q", wrong, complaint)
	} else {
		t.Log(complaint)
	}
}

func TestMisspeltFaultInGo(t *testing.T) {
	for _, m := range misspellings {
		for _, shared := range []bool{false, true} {
			if m.build == nil {
				continue
			}
			// With the shared listener open, any name could yet turn up as a client id.
			t.Run(fmt.Sprintf("%s/shared=%t", m.name, shared), func(t *testing.T) {
				requireNoticed(t, m.wrong, m.right, func(name string) string {
					inject := scenario.Step{Do: func(_ context.Context, c *fakebroker.Cluster) error {
						if shared {
							c.Addrs()
						}
						_, err := c.Inject(m.build(name))
						return err
					}}
					return complaint(t, steps(scenario.Start(Suspect), stable, inject, scenario.Produce(topic, 8), drained, scenario.Wait(time.Second)).play("go", scenario.Eager))
				})
			})
		}
	}
}

const misspeltFile = `version: 1
topics: [{name: orders, partitions: 2}]
clients: [{name: alice, protocol: eager}]
steps:
  - start: [alice]
  - await: stable
  - inject: %s
  - produce: 8
  - await: drained
  - wait: 1s
`

func TestMisspeltFaultInAFile(t *testing.T) {
	for _, m := range misspellings {
		t.Run(m.name, func(t *testing.T) {
			requireNoticed(t, m.wrong, m.right, func(name string) string {
				path := filepath.Join(t.TempDir(), "scenario.yaml")
				if err := os.WriteFile(path, fmt.Appendf(nil, misspeltFile, fmt.Sprintf(m.yaml, name)), 0o600); err != nil {
					t.Fatal(err)
				}
				s, err := scenariofile.Load(path)
				if err != nil {
					return err.Error()
				}
				return complaint(t, s)
			})
		})
	}
}

// complaint is empty if the scenario passes.
func complaint(t *testing.T, s scenario.Scenario) (text string) {
	synctest.Test(t, func(*testing.T) {
		switch result, err := inMemory(Consumer{}).Run(context.Background(), s); {
		case err != nil:
			text = err.Error()
		case result.Verdict != assertions.Held:
			text = result.String()
		}
	})
	return text
}
