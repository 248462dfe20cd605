package proof

import (
	"context"
	"flag"
	"iter"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the generated scenarios")
	first    = flag.Int("first", 0, "the number of the first scenario to play")
	runs     = flag.Int("runs", 60, "how many scenarios to play in virtual time")
	realRuns = flag.Int("real-runs", 0, "how many scenarios to play in real time")
	adapter  = flag.String("adapter", "", "play the real-time scenarios with this `command`, one of conformance/clients")
	speaks   = flag.String("protocols", "eager,cooperative,consumer", "the protocols that the adapter has")
)

func TestCorrectMembersAreNeverFlagged(t *testing.T) {
	if scenario.HasVirtualTime {
		t.Skip("TestCorrectClientsAreNeverFlagged covers members too")
	}
	t.Parallel()
	count := newTally(t)
	for s := range drawn(cast{kafkaTimings: true}.generator(), *runs) {
		count.add(play(t, Consumer{}, s), nil)
	}
}

func TestCorrectClientsAreNeverFlagged(t *testing.T) {
	if !scenario.HasVirtualTime {
		t.Skip("franz-go needs -tags synctests in virtual time")
	}
	t.Parallel()
	requireNoAlarm(t, scenario.Runner{VirtualTime: t, Consumer: Consumer{}}, drawn(cast{franzGo: true, kafkaTimings: true}.generator(), *runs))
}

func TestCorrectClientsAreNeverFlaggedInRealTime(t *testing.T) {
	if *realRuns == 0 {
		t.Skip("set -real-runs")
	}
	runner, g := scenario.Runner{Consumer: Consumer{}}, cast{franzGo: true}.generator()
	if *adapter != "" {
		runner.Consumer, g = adapterCommand(), adapterGenerator()
	}
	requireNoAlarm(t, runner, drawn(g, *realRuns))
}

func adapterCommand() scenario.Command { return scenario.Command{Args: strings.Fields(*adapter)} }

// adapterGenerator keeps to the timings and features that every adapter has.
func adapterGenerator() scenario.Generator {
	const session, beat = 3 * time.Second, 250 * time.Millisecond
	g := scenario.Generator{MaxClients: 3, MaxMoves: 5}
	g.Base.Defaults = scenario.Client{
		SessionTimeout: scenario.Duration(session), RebalanceTimeout: scenario.Duration(2 * session), RequestTimeout: scenario.Duration(3 * session),
		Heartbeat: scenario.Duration(beat), CommitInterval: scenario.Duration(beat), MetadataRefresh: scenario.Duration(time.Second),
	}
	g.Base.Promises = history.Promises{PollGap: time.Second, Backoff: 4 * session, MetadataRefresh: time.Second, CommitInterval: beat}
	for protocol := range strings.SplitSeq(*speaks, ",") {
		g.Protocols = append(g.Protocols, scenario.Protocol(protocol))
	}
	return g
}

func drawn(g scenario.Generator, n int) iter.Seq[scenario.Scenario] {
	g.Seed = *seed
	return func(yield func(scenario.Scenario) bool) {
		for i := 0; i < n && yield(g.Scenario(*first+i)); {
			i++
		}
	}
}

func requireNoAlarm(t *testing.T, runner scenario.Runner, scenarios iter.Seq[scenario.Scenario]) {
	count := newTally(t)
	for result, err := range runner.RunAll(context.Background(), scenarios) {
		count.add(result, err)
	}
}
