package hardening

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/internal/member"
)

// A crew is a group of two, named after its protocol, whose members come and go.
type crew struct {
	*soak
	group   string
	workers []*worker // oldest first
	hired   int32
}

type worker struct {
	client *fakebroker.Client
	member *member.Member
	kill   func()
	stop   chan struct{}
	ended  chan error
}

func newCrew(s *soak, protocol string) *crew {
	c := &crew{soak: s, group: protocol}
	c.hire()
	c.hire()
	check(s.t, s.AwaitStable(s.t.Context(), c.group, 2))
	return c
}

// hire takes names in turn, as a deployment's restarts do.
func (c *crew) hire() {
	w := &worker{client: c.client(fmt.Sprintf("%s-%d", c.group, c.hired%2)), stop: make(chan struct{}), ended: make(chan error, 1)}
	w.member = member.New(member.Config{
		Addr: w.client.Addrs()[0], Group: c.group, Topics: []string{soakTopic},
		Cooperative: c.group == "cooperative", KIP848: c.group == "kip848", Heartbeat: heartbeat(),
	})
	ctx, kill := context.WithCancel(c.t.Context())
	w.kill, c.workers, c.hired = kill, append(c.workers, w), c.hired+1
	w.client.Started(c.group, soakTopic)
	go func() { w.ended <- w.member.RunUntil(ctx, w.stop) }()
}

func (c *crew) oldest() string { return c.workers[0].client.Name() }

func (c *crew) takeOldest() (w *worker) {
	w, c.workers = c.workers[0], c.workers[1:]
	return w
}

func (c *crew) dismissOldest() {
	w := c.takeOldest()
	defer w.kill()
	w.client.Stop(func() {
		close(w.stop)
		check(c.t, <-w.ended)
		check(c.t, w.member.Leave(c.t.Context()))
	})
}

func (c *crew) restartOldest() {
	c.dismissOldest()
	c.hire()
}

func (c *crew) crashOldest() {
	w := c.takeOldest()
	w.client.Crash()
	w.kill()
	check(c.t, <-w.ended)
	c.suffer(faults.Expire(w.client.Name()))
	c.hire()
}

func (c *crew) awaitRecovery() {
	check(c.t, c.AwaitMembers(c.t.Context(), c.group, c.workers[0].client.Name(), c.workers[1].client.Name()))
	check(c.t, c.AwaitDrained(c.t.Context(), c.group))
}

func (c *crew) disband() {
	for len(c.workers) > 0 {
		c.dismissOldest()
	}
}

const ledgerGroup = "ledger"

// A ledger commits ever higher offsets and remembers the last that was
// acknowledged, so that a lost commit shows without the history or the checks.
type ledger struct {
	t            *testing.T
	client       *kadm.Client
	acknowledged int64
}

func newLedger(t *testing.T, endpoint *fakebroker.Client) *ledger {
	client, err := kadm.NewOptClient(
		kgo.SeedBrokers(endpoint.Addrs()...), kgo.RequestRetries(1000), kgo.AlwaysRetryEOF(),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	)
	check(t, err)
	t.Cleanup(client.Close)
	return &ledger{t: t, client: client}
}

// commit first audits the commit that it is about to overwrite.
func (l *ledger) commit() {
	l.audit()
	var offsets kadm.Offsets
	offsets.AddOffset(soakTopic, 0, l.acknowledged+1, -1)
	check(l.t, l.client.CommitAllOffsets(l.t.Context(), ledgerGroup, offsets))
	l.acknowledged++
}

func (l *ledger) audit() {
	if l.acknowledged == 0 {
		return
	}
	offsets, err := l.client.FetchOffsets(l.t.Context(), ledgerGroup)
	check(l.t, err)
	if stored, _ := offsets.Lookup(soakTopic, 0); stored.At != l.acknowledged {
		l.t.Fatalf("offset %d was acknowledged, and the broker has %+v", l.acknowledged, stored)
	}
}
