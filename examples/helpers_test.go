package examples

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
	"example.com/fakebroker/scenario/scenariofile"
)

var everyVariant = flag.Bool("every-variant", scenario.HasVirtualTime, "play each file in every protocol and commit style, and not only as it is written")

func TestMain(m *testing.M) {
	// In real time the examples mostly wait, so more run at once than there are cores.
	if !scenario.HasVirtualTime {
		_ = flag.Set("test.parallel", "24") // The command line is parsed later, and wins.
	}
	m.Run()
}

var (
	classic   = []scenario.Protocol{scenario.Cooperative, scenario.Eager}
	protocols = []scenario.Protocol{scenario.Cooperative, scenario.Eager, scenario.KIP848}
)

// each tests a file in each protocol, as fakebroker run --protocol would play it.
func each(t *testing.T, file string, protocols []scenario.Protocol, test func(*example)) {
	if !*everyVariant {
		own := max(0, slices.Index(protocols, load(t, file).Defaults.Protocol))
		protocols = protocols[own : own+1]
	}
	for _, protocol := range protocols {
		t.Run(strings.TrimSuffix(file, ".yaml")+"/"+string(protocol), func(t *testing.T) {
			t.Parallel()
			try(t, func(a *attempt) {
				e := &example{a, load(t, file)}
				e.Defaults.Protocol = protocol
				test(e)
			})
		})
	}
}

func load(t *testing.T, file string) scenario.Scenario {
	s, err := scenariofile.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// An attempt collects the complaints about one play of an example.
type attempt struct {
	t          *testing.T
	complaints []string
	// starved is set if the history shows that this process was kept from running.
	starved bool
}

func (a *attempt) Errorf(format string, args ...any) {
	a.complaints = append(a.complaints, fmt.Sprintf(format, args...))
}

func (a *attempt) Fatalf(format string, args ...any) {
	a.Errorf(format, args...)
	runtime.Goexit()
}

// replays keeps few of them under way at once.
var replays = make(chan struct{}, 4)

// try fails the test with an attempt's complaints, unless that was starved. A
// starved process really does miss its heartbeats and polls, and so tells
// another story than the example's. Virtual time never starves.
func try(t *testing.T, test func(*attempt)) {
	const attempts = 5
	for n := 1; ; n++ {
		a := &attempt{t: t}
		var done sync.WaitGroup
		done.Go(func() { test(a) })
		done.Wait()
		switch complaints := strings.Join(a.complaints, "\n"); {
		case complaints == "":
			return
		case !a.starved || n == attempts:
			t.Fatal(complaints)
		default:
			t.Log("playing again, since the process was starved and:", complaints)
		}
		if n == 1 {
			replays <- struct{}{}
			t.Cleanup(func() { <-replays })
		}
	}
}

// find returns the index of the first step that starts with this text.
func (a *attempt) find(s scenario.Scenario, step string) int {
	i := slices.IndexFunc(s.Steps, func(s scenario.Step) bool { return strings.HasPrefix(s.String(), step) })
	if i < 0 {
		a.Fatalf("no step %q in:\n%s", step, s)
	}
	return i
}

// An example is a scenario that a test may adjust, and then play.
type example struct {
	*attempt
	scenario.Scenario
}

// before runs the test's own code ahead of a step.
func (e *example) before(step string, do func(context.Context, *fakebroker.Cluster) error) {
	e.Steps = slices.Insert(e.Steps, e.find(e.Scenario, step), scenario.Step{Do: do})
}

// readBack has the topic's committed records read after the last step.
func (e *example) readBack(topic string) *[]fakebroker.Record {
	var records []fakebroker.Record
	e.Steps = append(e.Steps, scenario.Step{Do: func(ctx context.Context, c *fakebroker.Cluster) (err error) {
		records, err = c.Records(ctx, topic)
		return err
	}})
	return &records
}

func sortedValues(records []fakebroker.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	slices.Sort(values)
	return values
}

// play requires the example to go as its file expects. go test -v shows the report.
func (e *example) play() *outcome {
	var runner scenario.Runner
	if scenario.HasVirtualTime {
		runner.VirtualTime = e.t
	}
	result, err := runner.Run(e.t.Context(), e.Scenario)
	e.starved = result.History != nil && slices.ContainsFunc(result.History.Events, func(e *history.Event) bool {
		return e.Fault != nil && e.Fault.Kind == history.RecorderStalled
	})
	if err != nil {
		e.Fatalf("%v", err)
	}
	var report strings.Builder
	_ = result.Checks.WriteText(&report) // A strings.Builder cannot fail.
	e.t.Log("\n" + report.String())
	if result.Verdict != assertions.Held {
		e.Fatalf("%s", result.Summary())
	}
	return &outcome{e.attempt, result, result.Checks.Figures.Groups[0], report.String()}
}
