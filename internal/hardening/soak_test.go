package hardening

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

var soakFor = flag.Duration("soak", 0, "how long TestSoak goes on; by default it meets each disturbance once")

const (
	soakTopic      = "orders"
	soakPartitions = 4
	soakBrokers    = 2
	retention      = 1 << 20
)

// A soak is a broker with a group of each protocol, and a client that keeps its own books.
type soak struct {
	*fakebroker.Cluster
	t       *testing.T
	crews   []*crew
	ledger  *ledger
	written int
}

// disturbances each return once they have had their effect.
var disturbances = []func(*soak, *crew){
	func(_ *soak, c *crew) { c.restartOldest() },
	func(s *soak, c *crew) { s.suffer(faults.LoseReply(c.oldest(), history.APIOffsetCommit).Once()) },
	func(s *soak, c *crew) { s.suffer(faults.MoveCoordinator(c.group, 20*time.Millisecond)) },
	func(_ *soak, c *crew) { c.crashOldest() },
	func(s *soak, _ *crew) { s.suffer(faults.MoveCoordinator(ledgerGroup, 20*time.Millisecond)) },
	func(s *soak, c *crew) {
		s.suffer(faults.Fail(c.oldest(), kerr.NotCoordinator, history.APIOffsetCommit).Once())
	},
	func(s *soak, c *crew) { s.suffer(faults.Expire(c.oldest())) },
	func(s *soak, c *crew) { s.suffer(faults.RestartBroker(c.hired%soakBrokers, 20*time.Millisecond)) },
	func(s *soak, c *crew) { s.suffer(faults.DropHeartbeats(c.oldest())) },
	func(s *soak, _ *crew) { s.suffer(faults.LoseReply(ledgerGroup, history.APIOffsetCommit).Once()) },
	func(s *soak, c *crew) { s.suffer(faults.MoveLeader(soakTopic, c.hired%soakPartitions)) },
	func(s *soak, c *crew) { s.suffer(faults.Hold(c.oldest(), history.APIFetch)) },
	func(s *soak, c *crew) { s.suffer(faults.Rebalance(c.group)) },
}

func TestSoak(t *testing.T) {
	file, before := filepath.Join(t.TempDir(), "history.jsonl"), settled(t)
	s := startSoak(t, file)
	var samples []usage
	for began := time.Now(); len(samples) < len(disturbances) || time.Since(began) < *soakFor; {
		round := len(samples)
		s.play(disturbances[round%len(disturbances)], s.crews[round%len(s.crews)])
		samples = append(samples, measure())
	}
	s.stop()
	t.Logf("%d rounds, %d MiB produced, %d of the ledger's commits acknowledged and read back", len(samples), s.written>>20, s.ledger.acknowledged)

	// The first quarter fills the logs.
	quarter := len(samples) / 4
	early, late := median(samples[quarter:2*quarter]), median(samples[3*quarter:])
	t.Logf("second quarter: %v\nlast quarter:   %v", early, late)
	// The slack is for connections that happen to be open, and for links to the store, whose buffers
	// take some twenty rounds to reach their size. Without retention the short form grows by 19 MiB.
	slack := usage{heap: 4 << 20, goroutines: 60, descriptors: 20}
	if quarter < 20 {
		slack.heap = 12 << 20
	}
	if late.exceeds(early, slack) {
		t.Error("the process grew")
	}
	if after := settled(t); after.descriptors > before.descriptors {
		t.Errorf("before: %v; after Close: %v", before, after)
	}
	judgeSoak(t, file)
}

func startSoak(t *testing.T, file string) *soak {
	c, err := fakebroker.New(
		fakebroker.Brokers(soakBrokers), fakebroker.Topic(soakTopic, soakPartitions), fakebroker.Retention(retention),
		fakebroker.HistoryFile(file), fakebroker.Set("group.consumer.heartbeat.interval.ms", fmt.Sprint(heartbeat().Milliseconds())),
	)
	check(t, err)
	t.Cleanup(func() { c.Close() })
	s := &soak{Cluster: c, t: t}
	// The last 128 crashed clients keep their ports. Filling that list now keeps it from looking like a leak.
	for range 128 {
		s.client("filler").Crash()
	}
	s.ledger = newLedger(t, s.client(ledgerGroup))
	for _, protocol := range []string{"eager", "cooperative", "kip848"} {
		s.crews = append(s.crews, newCrew(s, protocol))
	}
	return s
}

// heartbeat sets the pace: brisk in the short form, and light on the processor in the long one.
func heartbeat() time.Duration {
	if *soakFor > 0 {
		return 100 * time.Millisecond
	}
	return 20 * time.Millisecond
}

func (s *soak) client(name string) *fakebroker.Client {
	client, err := s.Client(name)
	check(s.t, err)
	return client
}

// play is one round: a disturbance, then enough records to make retention work, then recovery.
func (s *soak) play(disturb func(*soak, *crew), victim *crew) {
	s.ledger.commit()
	disturb(s, victim)
	s.produce(600 << 10)
	for _, c := range s.crews {
		c.awaitRecovery()
	}
	s.ledger.audit()
}

func (s *soak) produce(size int) {
	_, err := s.Produce(s.t.Context(), soakTopic, slices.Repeat([]fakebroker.Record{{Value: make([]byte, size)}}, soakPartitions)...)
	check(s.t, err)
	s.written += size * soakPartitions
}

// suffer injects a fault, gives every client something to commit, and ends the fault once it has fired.
func (s *soak) suffer(fault faults.Fault) {
	injected, err := s.Inject(fault)
	check(s.t, err)
	defer injected.Remove()
	s.produce(100)
	s.ledger.commit()
	check(s.t, s.AwaitHits(context.Background(), injected, 1))
}

func (s *soak) stop() {
	for _, c := range s.crews {
		c.disband()
	}
	s.ledger.client.Close()
	check(s.t, s.Close())
}

func median(samples []usage) usage {
	middle := func(of func(usage) int) int {
		values := make([]int, len(samples))
		for i, u := range samples {
			values[i] = of(u)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return usage{middle(func(u usage) int { return u.heap }), middle(func(u usage) int { return u.goroutines }), middle(func(u usage) int { return u.descriptors })}
}

func judgeSoak(t *testing.T, file string) {
	h, err := history.ReadFile(file)
	check(t, err)
	info, err := os.Stat(file)
	check(t, err)
	t.Logf("the history has %d events in %d MiB", len(h.Events), info.Size()>>20)
	if !slices.ContainsFunc(h.Events, func(e *history.Event) bool { return e.Topic != nil && e.Topic.Kind == history.LogStartMoved }) {
		t.Error("retention deleted nothing")
	}
	// The checks of timing would judge the machine, which this test slows with its collections.
	result := assertions.Require(t, h, slices.Concat(assertions.OneOwner(), assertions.NoLostCommits())...)
	for _, o := range result.Outcomes {
		t.Logf("%s: %s, %d cases", o.Check, o.Verdict, o.Cases)
	}
}
