package fakebroker_test

import (
	"context"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/scenario"
)

// These run in real time, or in virtual time with -tags synctests. Set
// FAKEBROKER_RUNS for a longer search, and FAKEBROKER_SEED=random for a new one.

// consume is the consumer under test: franz-go, committing what it has processed.
func consume(ctx context.Context, env *scenario.Env) error {
	client, err := kgo.NewClient(env.KgoOptions(kgo.AutoCommitMarks(), kgo.BlockRebalanceOnPoll())...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		// Under KIP-848 franz-go sends no heartbeat while a revocation waits for this batch, so keep it short.
		client.PollRecords(ctx, 10).EachRecord(func(r *kgo.Record) {
			env.Processed(r.Topic, r.Partition, r.Offset)
			client.MarkCommitRecords(r)
		})
		client.AllowRebalance()
	}
	return nil
}

func runner(t *testing.T) scenario.Runner {
	r := scenario.Runner{Consumer: scenario.Func(consume)}
	if scenario.HasVirtualTime {
		r.VirtualTime = t
	}
	return r
}

var everyday = scenario.Only("join", "leave", "crash", "produce", "drop-heartbeats", "delay-polls", "add-partitions")

// One owner per partition, no lost commits and bounded pauses, in each protocol.
func TestPropertyInvariantsHold(t *testing.T) {
	t.Parallel()
	for _, protocol := range []scenario.Protocol{scenario.Eager, scenario.Cooperative, scenario.KIP848} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			generator := scenario.Generator{Runs: 20, MaxMoves: 4, Moves: everyday, Protocols: []scenario.Protocol{protocol}}
			coverage := runner(t).Check(t, generator).Coverage

			for _, check := range []assertions.Check{assertions.OneOwnerPerPartition(), assertions.AcknowledgedCommitsSurvive(), assertions.PausesAreBounded()} {
				if coverage.Checks[check.Name] == 0 {
					t.Errorf("no scenario gave %s anything to judge", check.Name)
				}
			}
		})
	}
}

// A property of one's own, on rapid's generator: whatever happens on the way,
// the group ends with every record processed and committed.
func TestPropertyEveryRecordIsProcessed(t *testing.T) {
	t.Parallel()
	generator := scenario.Generator{MaxMoves: 4, Moves: everyday}.Rapid()
	scenarios := rapid.SliceOfN(generator, 12, 12).Example(1)

	for result, err := range runner(t).RunAll(t.Context(), slices.Values(scenarios)) {
		if err != nil || len(result.Failures) > 0 {
			t.Fatalf("%v\n%s\n%s", err, result.Scenario, result)
		}
		processed, committed := map[string]int64{}, map[string]int64{}
		for _, p := range result.Checks.Figures.Group(scenario.DefaultGroup).Partitions {
			processed[p.String()], committed[p.String()] = p.Records.Processed, p.Committed
		}
		if diff := cmp.Diff(committed, processed); diff != "" || len(committed) == 0 {
			t.Errorf("records by partition (-committed +processed):\n%s\n%s", diff, result.Scenario)
		}
	}
}
