package member_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
)

// group runs members against a broker in virtual time, and notes what they read.
type group struct {
	*fakebroker.Broker
	t      *testing.T
	config member.Config

	mu   sync.Mutex
	read map[history.Partition]map[int64]bool
}

func (g *group) start(name string) (leave func()) {
	client, config := g.Client(name), g.config
	config.Addr, config.Dial, config.Group, config.Topics = client.Addrs()[0], client.DialContext, "billing", []string{"orders"}
	if config.Instance != "" {
		config.Instance = name
	}
	config.OnRecords = func(p history.Partition, first, last int64) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.read[p] == nil {
			g.read[p] = map[int64]bool{}
		}
		for offset := first; offset <= last; offset++ {
			g.read[p][offset] = true
		}
	}
	m := member.New(config)
	ctx, cancel := context.WithCancel(g.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- m.Run(ctx) }()
	return func() {
		cancel()
		if err := <-ended; err != nil {
			g.t.Errorf("%s: %v", name, err)
		}
		if err := m.Leave(g.t.Context()); err != nil {
			g.t.Errorf("%s leaves: %v", name, err)
		}
	}
}

func (g *group) produceAndDrain() {
	g.Produce(g.t, "orders", make([]fakebroker.Record, 30)...)
	g.AwaitDrained(g.t, "billing")
}

func (g *group) liveThroughFaults() {
	t := g.t
	defer g.start("a")()
	leave := g.start("b")
	g.AwaitStable(t, "billing", 2)
	for _, fault := range []faults.Fault{
		faults.Expire("a"), faults.AddPartitions("orders", 2), faults.MoveLeader("orders", 0),
		faults.MoveCoordinator("billing", time.Second), faults.LoseReply("b", history.APIOffsetCommit).Once(),
	} {
		g.produceAndDrain()
		g.Inject(t, fault)
		g.AwaitStable(t, "billing", 2)
	}
	g.produceAndDrain()
	leave()
	g.AwaitStable(t, "billing", 1)
	g.produceAndDrain()
	time.Sleep(time.Minute)
	assertions.Require(t, g.History(), assertions.Defaults()...)
}

func TestLeftAloneItIsACorrectConsumer(t *testing.T) {
	for name, c := range map[string]struct {
		config  member.Config
		release string
	}{
		"classic":        {},
		"classic on 2.8": {release: "2.8"},
		"static classic": {config: member.Config{Instance: "yes"}},
		"KIP-848":        {config: member.Config{KIP848: true}},
		"static KIP-848": {config: member.Config{KIP848: true, Instance: "yes"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := fakebroker.Start(t, fakebroker.InMemory(), fakebroker.Brokers(3), fakebroker.Topic("orders", 4),
					fakebroker.KafkaVersion(c.release), fakebroker.Timeout(5*time.Minute))
				g := &group{Broker: b, t: t, config: c.config, read: map[history.Partition]map[int64]bool{}}
				g.liveThroughFaults()
				for _, record := range b.Records(t, "orders") {
					if !g.read[history.Partition{Topic: "orders", Index: record.Partition}][record.Offset] {
						t.Fatalf("offset %d of orders-%d was never read", record.Offset, record.Partition)
					}
				}
			})
		})
	}
}

func TestRunReturnsAFatalRefusal(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Topic("orders", 1), fakebroker.KafkaVersion("3.6"))
	if err := member.New(member.Config{Addr: b.Addrs()[0], Group: "g", Topics: []string{"orders"}, KIP848: true}).Run(t.Context()); err == nil {
		t.Error("a broker without KIP-848 was accepted")
	}
}
