// Package member is a group member that speaks the wire protocol itself: eager,
// cooperative or KIP-848. Left alone it is a correct at-least-once consumer; a
// [Bug] breaks one rule, to show that a check catches it.
package member

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/history"
)

// Config describes a member. Addr, Group and Topics are required.
type Config struct {
	Addr string
	// Dial opens connections. Nil means TCP.
	Dial     func(ctx context.Context, network, addr string) (net.Conn, error)
	ClientID string
	Group    string
	Topics   []string
	// KIP848 or Cooperative picks that protocol over the eager one.
	KIP848, Cooperative bool
	// Assignor is the name offered in a classic group, whatever Assign does. The
	// default is roundrobin, or cooperative-sticky.
	Assignor string
	// Instance makes the member static.
	Instance string

	SessionTimeout   time.Duration // default 30s; classic only
	RebalanceTimeout time.Duration // default 60s
	Heartbeat        time.Duration // default 50ms
	FetchWait        time.Duration // default Heartbeat; also the wait before a retry
	MetadataRefresh  time.Duration // default 500ms
	RequestTimeout   time.Duration // default 30s, on top of what a broker may wait
	CommitInterval   time.Duration // default none: after each poll

	Bug Bug
	// Idle keeps the member from fetching and committing.
	Idle bool
	// Assign is what a classic leader hands out. Nil means [RoundRobin].
	Assign Assignor
	// Commit gives the offset to commit for a position. Nil means the position.
	Commit func(p history.Partition, position int64) int64
	// HoldUp is how long the member goes on heartbeating before it answers a
	// demand to give up partitions. It fetches nothing meanwhile, unless
	// FetchesInHoldUp is set.
	HoldUp          time.Duration
	FetchesInHoldUp bool

	// OnAssigned is told all that the member owns, whenever that changes.
	OnAssigned func([]history.Partition)
	// OnRecords is told each range of offsets read, both ends included.
	OnRecords func(p history.Partition, first, last int64)
	// Handle is the application's work on one record, which may take time.
	Handle func(p history.Partition, offset int64)
}

// protocol is the part that differs between classic groups and KIP-848.
type protocol interface {
	// step joins or heartbeats, whichever is due.
	step(context.Context) error
	leave(context.Context) error
}

// Member is one member of a group. It is not safe for concurrent use. Call
// [Member.Run], or drive it with [Member.Step].
type Member struct {
	config   Config
	protocol protocol
	cluster  cluster

	id         string
	generation int32
	owned      []history.Partition
	cursors    map[history.Partition]*cursor
	// beatAt and commitAt are when the next heartbeat and commit are due.
	beatAt, commitAt time.Time
	// releaseAt is when a demand to give up partitions will be met; zero if none stands.
	releaseAt time.Time

	// Only bugs use these.
	revoked  map[history.Partition]*cursor
	outdated map[history.Partition]int64
	rejoinAt time.Time
	gaveUp   bool
}

// New returns a member that has not yet connected.
func New(config Config) *Member {
	config.ClientID = cmp.Or(config.ClientID, "member")
	config.SessionTimeout = cmp.Or(config.SessionTimeout, 30*time.Second)
	config.RebalanceTimeout = cmp.Or(config.RebalanceTimeout, time.Minute)
	config.Heartbeat = cmp.Or(config.Heartbeat, 50*time.Millisecond)
	config.MetadataRefresh = cmp.Or(config.MetadataRefresh, 500*time.Millisecond)
	config.FetchWait = cmp.Or(config.FetchWait, config.Heartbeat)
	config.RequestTimeout = cmp.Or(config.RequestTimeout, 30*time.Second)
	if config.Cooperative {
		config.Assignor = cmp.Or(config.Assignor, "cooperative-sticky")
	}
	config.Assignor = cmp.Or(config.Assignor, "roundrobin")
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	if config.Assign == nil {
		config.Assign = RoundRobin
	}
	m := &Member{config: config, cursors: map[history.Partition]*cursor{}, revoked: map[history.Partition]*cursor{}}
	m.cluster = cluster{config: &m.config, conns: map[connKey]*conn{}}
	m.protocol = &classic{Member: m}
	if config.KIP848 {
		m.protocol = &consumer{Member: m}
	}
	return m
}

// ID returns the member id, which is empty before the first join.
func (m *Member) ID() string { return m.id }

// Owned returns the partitions that the member owns, sorted.
func (m *Member) Owned() []history.Partition { return slices.Clone(m.owned) }

// Run consumes until ctx ends, and then hangs up without a goodbye, as a crash
// would; call [Member.Leave] next for a clean exit. It retries what a client
// library would, and returns any other error.
func (m *Member) Run(ctx context.Context) error { return m.RunUntil(ctx, nil) }

// RunUntil is [Member.Run] that also ends, between requests, when stop is closed.
func (m *Member) RunUntil(ctx context.Context, stop <-chan struct{}) error {
	defer m.Close()
	for {
		pause := time.After(m.config.FetchWait)
		err := m.turn(ctx)
		var refusal *kerr.Error
		if errors.As(err, &refusal) && !refusal.Retriable {
			return err
		}
		if err != nil {
			m.Close()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-stop:
			return nil
		case <-pause:
		}
	}
}

// Live runs the member until stop is closed, and then leaves the group. Once
// killed is closed it says nothing more.
func (m *Member) Live(stop, killed <-chan struct{}) error {
	alive, kill := context.WithCancel(context.Background())
	defer kill()
	go func() {
		select {
		case <-killed:
			kill()
		case <-alive.Done():
		}
	}()
	if err := m.RunUntil(alive, stop); err != nil {
		return err
	}
	return m.Leave(alive)
}

// turn fetches only while its heartbeats succeed, so the member fences itself.
func (m *Member) turn(ctx context.Context) error {
	if m.gaveUp {
		return nil
	}
	if now := time.Now(); !now.Before(m.beatAt) {
		m.beatAt = now.Add(m.config.Heartbeat)
		if err := m.Step(ctx); err != nil && !m.has(FetchesWithoutHeartbeats) {
			m.beatAt = now
			return err
		}
	}
	if m.config.Idle || !m.releaseAt.IsZero() && (!m.config.FetchesInHoldUp || m.has(HaltsInRebalance)) {
		return nil
	}
	return m.Poll(ctx)
}

// Step joins the group or heartbeats, whichever is due. A classic join blocks
// until the round ends.
func (m *Member) Step(ctx context.Context) error { return m.protocol.step(ctx) }

// Leave commits, says goodbye and hangs up.
func (m *Member) Leave(ctx context.Context) error {
	defer m.Close()
	return errors.Join(m.commit(ctx), m.protocol.leave(ctx))
}

// Close hangs up. A later call connects again.
func (m *Member) Close() { m.cluster.forget() }

// mayRelease is asked for as long as a demand to give up partitions stands.
func (m *Member) mayRelease() bool {
	if m.releaseAt.IsZero() {
		m.releaseAt = time.Now().Add(m.config.HoldUp)
	}
	return !time.Now().Before(m.releaseAt) && !m.has(NeverLetsGo)
}

// own replaces what the member owns, and drops what it knew of the rest.
func (m *Member) own(partitions []history.Partition) {
	m.releaseAt = time.Time{}
	slices.SortFunc(partitions, history.Partition.Compare)
	if slices.Equal(partitions, m.owned) {
		return
	}
	for _, p := range without(m.owned, partitions) {
		if at := m.cursors[p]; at != nil {
			m.revoked[p] = at
		}
		delete(m.cursors, p)
	}
	for _, p := range partitions {
		if at := m.revoked[p]; at != nil && m.has(ResumesFromOldPosition) {
			m.cursors[p] = at
		}
		delete(m.revoked, p)
	}
	m.owned = partitions
	if m.config.OnAssigned != nil {
		m.config.OnAssigned(m.Owned())
	}
}

// wantsRejoin is the whim of [RejoinsAtEachRefresh].
func (m *Member) wantsRejoin() bool {
	if !m.has(RejoinsAtEachRefresh) || time.Now().Before(m.rejoinAt) {
		return false
	}
	m.rejoinAt = time.Now().Add(m.config.MetadataRefresh)
	return true
}

// without returns those of all that are not in sorted.
func without(all, sorted []history.Partition) []history.Partition {
	return slices.DeleteFunc(slices.Clone(all), func(p history.Partition) bool {
		_, found := slices.BinarySearchFunc(sorted, p, history.Partition.Compare)
		return found
	})
}

// byTopic groups partitions as requests list them.
func byTopic(partitions []history.Partition) history.Partitions {
	var topics history.Partitions
	for _, p := range slices.SortedFunc(slices.Values(partitions), history.Partition.Compare) {
		if len(topics) == 0 || topics[len(topics)-1].Topic != p.Topic {
			topics = append(topics, history.TopicPartitions{Topic: p.Topic})
		}
		last := &topics[len(topics)-1]
		last.Indexes = append(last.Indexes, p.Index)
	}
	return topics
}

func (m *Member) instance() *string {
	if m.config.Instance == "" {
		return nil
	}
	return &m.config.Instance
}

func millis(d time.Duration) int32 { return int32(d.Milliseconds()) }
