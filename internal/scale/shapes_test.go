//go:build unix

package scale

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/internal/standalone"
)

// A shape is a run that grows in one way. Every shape has a group "g0".
type shape struct {
	name  string
	usual int
	play  func(r *run, n int)
}

var shapes = []shape{
	{"rounds", 200, func(r *run, n int) { r.topic("t", 12).join(4, "g0", "t").work(n, "t") }},
	{"groups", 100, func(r *run, n int) {
		r.topic("t", 6)
		for i := range n {
			r.join(2, fmt.Sprint("g", i), "t")
		}
		r.work(2, "t")
	}},
	{"topics", 500, func(r *run, n int) {
		var topics []string
		for i := range n {
			topics = append(topics, fmt.Sprint("t", i))
			r.topic(topics[i], 3)
		}
		r.join(3, "g0", topics...).work(2, topics...)
	}},
	{"partitions", 2000, func(r *run, n int) { r.topic("t", n).join(3, "g0", "t").work(2, "t") }},
	// The topic stays the same size, or else the members' metadata would grow with the square.
	{"endpoints", 100, func(r *run, n int) {
		r.topic("t", 100).join(n, "g0", "t")
		for range 3 {
			r.each(func(m *member.Member) error { return m.Step(r.Context()) }, r.members)
		}
		r.work(2, "t")
	}},
	{"restarts", 100, func(r *run, n int) {
		r.topic("t", 12).join(4, "g0", "t")
		for range n {
			r.check(r.members[0].Leave(r.Context()))
			r.members = r.members[1:]
			r.join(1, "g0", "t").work(1, "t")
		}
	}},
	{"idle-faults", 100, func(r *run, n int) {
		r.topic("t", 12).join(4, "g0", "t")
		for i := range n {
			other := fmt.Sprint("other-", i)
			r.inject([]faults.Fault{
				faults.DropHeartbeats(other), faults.Hold("").OnTopic(other), faults.Expire(other).When(faults.Trigger{Step: faults.Joining, Client: other}),
			}[i%3].MayMiss())
		}
		r.work(n/5, "t")
	}},
	{"fired-faults", 100, func(r *run, n int) {
		r.topic("t", 12).join(4, "g0", "t")
		for i := range n {
			r.inject(faults.Delay(fmt.Sprint("c", i%4), time.Microsecond, history.APIOffsetCommit).Once())
			r.work(1, "t")
		}
	}},
	{"processed", 20_000, func(r *run, n int) {
		r.topic("t", 12).join(1, "g0", "t")
		client := must(r.cluster.Client("c0"))
		records := must(r.cluster.Produce(r.Context(), "t", fakebroker.Generate(n, record)...))
		r.work(1)
		for _, processed := range records {
			client.Processed("t", processed.Partition, processed.Offset)
		}
	}},
}

// A run is a broker, and members that take their turns one after another.
type run struct {
	*testing.B
	host    *standalone.Host
	cluster *standalone.Run
	members []*member.Member
	clients int
	sizes   map[string]int
}

// start uses no sockets, of which the larger shapes would need more than many systems allow.
func start(b *testing.B, upstream ...string) *run {
	host := must(standalone.Start(standalone.Config{Options: []fakebroker.Option{fakebroker.InMemory()}, Listen: "127.0.0.1:0", Upstream: upstream}))
	return &run{B: b, host: host, cluster: host.Run(), sizes: map[string]int{}}
}

func (r *run) close() {
	must(r.host.Close())
	for _, m := range r.members {
		m.Close()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *run) check(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) inject(fault faults.Fault) { must(r.cluster.Inject(fault)) }

func (r *run) topic(name string, partitions int) *run {
	r.check(r.cluster.CreateTopic(r.Context(), name, int32(partitions)))
	r.sizes[name] = partitions
	return r
}

func (r *run) join(members int, group string, topics ...string) *run {
	for range members {
		client := must(r.cluster.Client(fmt.Sprint("c", r.clients)))
		m := member.New(member.Config{
			Addr: client.Addrs()[0], Dial: client.DialContext, Group: group, Topics: topics, KIP848: true,
			FetchWait: time.Millisecond, MetadataRefresh: time.Hour,
		})
		r.check(m.Step(r.Context()))
		r.members, r.clients = append(r.members, m), r.clients+1
	}
	for range 3 { // to revoke, to release, and to be given the rest
		r.each(func(m *member.Member) error { return m.Step(r.Context()) }, r.members[max(len(r.members)-4, 0):])
	}
	return r
}

func record(int) fakebroker.Record { return fakebroker.Record{Value: []byte("order")} }

// work puts a record into each partition, and has every member heartbeat, fetch and commit, so many times.
func (r *run) work(rounds int, topics ...string) {
	for range rounds {
		for _, topic := range topics {
			must(r.cluster.Produce(r.Context(), topic, fakebroker.Generate(r.sizes[topic], record)...))
		}
		r.each(func(m *member.Member) error { return m.Step(r.Context()) }, r.members)
		r.each(func(m *member.Member) error { return m.Poll(r.Context()) }, r.members)
	}
}

func (r *run) each(do func(*member.Member) error, members []*member.Member) {
	var all errgroup.Group
	all.SetLimit(8)
	for _, m := range members {
		all.Go(func() error { return do(m) })
	}
	r.check(all.Wait())
}
