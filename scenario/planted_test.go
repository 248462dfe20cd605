//go:build synctests

package scenario_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// A bug is a mistake that applications make with a correct client library.
type bug string

const (
	noBug                 bug = "none"
	commitsFirst          bug = "commits before processing"
	autoCommitsPolled     bug = "auto-commits what it has only polled"
	noCommitOnRevoke      bug = "does not commit on revoke"
	worksAfterRevoke      bug = "goes on working after revoke"
	keepsRevokedOffsets   bug = "keeps committing revoked partitions"
	dropsBatchOnStop      bug = "drops its batch at shutdown, and commits it"
	commitsLastOffset     bug = "commits the last offset, not the next"
	forgetsFailedCommit   bug = "takes a failed commit for a done one"
	neverResumes          bug = "pauses on revoke, and never resumes"
	stopsPollingOnError   bug = "stops polling at the first error"
	skipsToEndOnRebalance bug = "skips to the end of the log when it rejoins"
)

// plantedBugs gives the checks, any of which may be the first to catch each, and
// the moves that the quick form keeps to.
var plantedBugs = map[bug]struct{ checks, moves []string }{
	commitsFirst:          {[]string{"no-records-skipped"}, []string{"block"}},
	autoCommitsPolled:     {[]string{"no-records-skipped"}, []string{"block"}},
	noCommitOnRevoke:      {[]string{"commits-catch-up"}, []string{"leave", "block"}},
	worksAfterRevoke:      {[]string{"only-the-owner-fetches"}, []string{"join", "block"}},
	keepsRevokedOffsets:   {[]string{"only-the-owner-commits", "commits-never-rewind"}, []string{"join"}},
	dropsBatchOnStop:      {[]string{"no-records-skipped"}, []string{"leave", "block"}},
	commitsLastOffset:     {[]string{"commits-catch-up"}, []string{"produce"}},
	neverResumes:          {[]string{"owners-keep-fetching", "pauses-are-bounded"}, []string{"rebalance"}},
	stopsPollingOnError:   {[]string{"owners-keep-fetching", "pauses-are-bounded", "commits-catch-up"}, []string{"expire"}},
	skipsToEndOnRebalance: {[]string{"no-records-skipped"}, []string{"join", "produce"}},
}

// billing commits by hand: on a timer, and when it gives up a partition.
type billing struct {
	bug bug
	env *scenario.Env

	mu       sync.Mutex
	done     map[history.Partition]int64
	rejoined bool
}

func (b bug) Run(ctx context.Context, env *scenario.Env) error {
	app := &billing{bug: b, env: env, done: map[history.Partition]int64{}}
	opts := env.KgoOptions(kgo.OnPartitionsRevoked(app.revoked), kgo.OnPartitionsLost(app.lost), kgo.AdjustFetchOffsetsFn(app.position))
	if b == autoCommitsPolled {
		opts = append(opts, kgo.GreedyAutoCommit())
	} else {
		opts = append(opts, kgo.DisableAutoCommit(), kgo.AutoCommitInterval(5*time.Second))
	}
	if b != worksAfterRevoke {
		opts = append(opts, kgo.BlockRebalanceOnPoll())
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		period, cancel := context.WithTimeout(ctx, env.CommitInterval)
		for period.Err() == nil {
			app.poll(ctx, period, client)
		}
		cancel()
		if ctx.Err() == nil {
			app.commit(client)
		}
	}
	return nil
}

func (a *billing) poll(ctx, period context.Context, client *kgo.Client) {
	fetches := client.PollRecords(period, 10)
	if err := fetches.Err(); err != nil && !errors.Is(err, period.Err()) && a.bug == stopsPollingOnError {
		client.AllowRebalance()
		<-ctx.Done()
	}
	defer client.AllowRebalance()
	if a.bug == commitsFirst {
		fetches.EachRecord(a.mark)
		a.commit(client)
	}
	for r := range fetches.RecordsAll() {
		if a.bug != dropsBatchOnStop || ctx.Err() == nil {
			a.env.Processed(r.Topic, r.Partition, r.Offset)
		}
		if a.bug != commitsFirst && a.bug != autoCommitsPolled {
			a.mark(r)
		}
	}
}

func (a *billing) mark(r *kgo.Record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := r.Offset + 1
	if a.bug == commitsLastOffset {
		next = r.Offset
	}
	a.done[history.Partition{Topic: r.Topic, Index: r.Partition}] = next
}

func (a *billing) commit(client *kgo.Client) {
	offsets := map[string]map[int32]kgo.EpochOffset{a.env.Topic: {}}
	a.mu.Lock()
	sent := maps.Clone(a.done)
	a.mu.Unlock()
	for p, next := range sent {
		offsets[p.Topic][p.Index] = kgo.EpochOffset{Epoch: -1, Offset: next}
	}
	if len(sent) == 0 {
		return
	}
	client.CommitOffsetsSync(context.Background(), offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, err error) {
		failed := err != nil || slices.ContainsFunc(reply.Topics[0].Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 })
		if a.bug != keepsRevokedOffsets && (!failed || a.bug == forgetsFailedCommit) {
			a.mu.Lock()
			defer a.mu.Unlock()
			maps.DeleteFunc(a.done, func(p history.Partition, next int64) bool { return sent[p] == next })
		}
	})
}

func (a *billing) revoked(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
	switch a.bug {
	case noCommitOnRevoke:
	case autoCommitsPolled:
		_ = client.CommitUncommittedOffsets(ctx)
	case neverResumes:
		client.PauseFetchPartitions(partitions)
		fallthrough
	default:
		a.commit(client)
	}
	a.lost(ctx, client, partitions)
}

func (a *billing) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	a.env.Revoked(partitions)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rejoined = true
	for _, index := range partitions[a.env.Topic] {
		if a.bug != keepsRevokedOffsets {
			delete(a.done, history.Partition{Topic: a.env.Topic, Index: index})
		}
	}
}

func (a *billing) position(_ context.Context, stored map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for index := range stored[a.env.Topic] {
		if a.bug == skipsToEndOnRebalance && a.rejoined {
			stored[a.env.Topic][index] = kgo.NewOffset().AtEnd()
		}
	}
	return stored, nil
}

func billingRunner(t *testing.T, b bug) scenario.Runner {
	return scenario.Runner{Consumer: b, VirtualTime: t, Promises: history.Promises{ReportsProcessed: true, CommitsOnRevoke: true, StopsOnRevoke: true}}
}

func TestBillingWithoutABugHolds(t *testing.T) {
	billingRunner(t, noBug).Check(t, scenario.Generator{Runs: 10})
}

// franz-go retries the errors that are generated, so this bug needs a story of its own.
func TestTheProbeDoesNotCoverUpAForgottenCommit(t *testing.T) {
	refused := faults.Fail("a", kerr.UnknownServerError, history.APIOffsetCommit).Once().Named("refused")
	s := story(scenario.Produce("", 2), scenario.Inject(refused), scenario.Start("a"), scenario.AwaitHit("refused"))
	billingRunner(t, noBug).Require(t, s)
	if result := play(t, billingRunner(t, forgetsFailedCommit), s); !result.Failed("commits-catch-up") {
		t.Error(result)
	}
}

func TestPlantedBugsAreFound(t *testing.T) {
	for b, planted := range plantedBugs {
		t.Run(string(b), func(t *testing.T) {
			x, err := billingRunner(t, b).Explore(t.Context(), scenario.Generator{MaxMoves: 2, Moves: scenario.Only(planted.moves...)}.Scenarios())
			if err != nil || x.Failed == nil || !slices.ContainsFunc(planted.checks, x.Failed.Failed) {
				t.Fatalf("want one of %q: %v\n%s\n%v", planted.checks, err, x, x.Failed)
			}
			t.Logf("found in scenario %d", x.FailedAt)
		})
	}
}

// The full measure, with every move: for 9 seeds in 10, each bug is found within
// 100 scenarios and shrunk to at most 5 steps. Run it with PLANTED_SEEDS=10.
func TestPlantedBugsAreFoundAndShrunk(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("PLANTED_SEEDS"))
	if seeds == 0 {
		t.Skip("set PLANTED_SEEDS to measure")
	}
	for _, b := range slices.Sorted(maps.Keys(plantedBugs)) {
		t.Run(string(b), func(t *testing.T) {
			var foundAt, steps []int
			succeeded := 0
			for seed := range uint64(seeds) {
				at, size := hunt(t, b, seed)
				if foundAt, steps = append(foundAt, at), append(steps, size); at > 0 && size <= 5 {
					succeeded++
				}
			}
			t.Logf("%d of %d; found in scenario %v, shrunk to %v steps", succeeded, seeds, foundAt, steps)
			if succeeded*10 < seeds*9 {
				t.Fail()
			}
		})
	}
}

// hunt returns zeros if the bug is not found by a check that is meant for it.
func hunt(t *testing.T, b bug, seed uint64) (foundAt, steps int) {
	runner := billingRunner(t, b)
	runner.ShrinkTime = 10 * time.Minute // The machine may be busy.
	x, err := runner.Explore(t.Context(), scenario.Generator{Seed: seed}.Scenarios())
	if err != nil {
		t.Fatal(err)
	}
	if x.Failed == nil {
		return 0, 0
	}
	shrunk := runner.Shrink(t.Context(), x.Failed)
	if !slices.ContainsFunc(plantedBugs[b].checks, shrunk.Result.Failed) {
		t.Logf("seed %d: caught by the wrong check: %v\n%s", seed, shrunk.Result.Failures, shrunk.Result.Scenario)
		return 0, 0
	}
	if steps = len(shrunk.Result.Scenario.Steps); steps > 5 {
		t.Logf("seed %d: failed %d times in %d:\n%s", seed, shrunk.Failed, shrunk.Tried, shrunk.Result.Scenario)
	}
	return x.FailedAt, steps
}
