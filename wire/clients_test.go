package wire

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

var protocols = []string{"eager", "cooperative", "KIP-848"}

func (r *rig) kgo(name string, opts ...kgo.Opt) *kgo.Client {
	e := r.endpoint(name)
	base := []kgo.Opt{
		kgo.SeedBrokers(e.Addrs()...), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(20 * time.Millisecond), kgo.MetadataMaxAge(200 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
	}
	if r.cfg.InMemory {
		base = append(base, kgo.Dialer(e.DialContext))
	}
	cl := must(kgo.NewClient(append(base, opts...)...))
	r.t.Cleanup(cl.Close)
	return cl
}

func groupOptions(protocol string) []kgo.Opt {
	opts := []kgo.Opt{kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.HeartbeatInterval(50 * time.Millisecond), kgo.AutoCommitInterval(100 * time.Millisecond)}
	switch protocol {
	case "eager":
		return append(opts, kgo.Balancers(kgo.RangeBalancer()))
	case "KIP-848":
		return append(opts, kgo.ServerSideBalancer())
	}
	return opts
}

// consume runs a franz-go group member until stop is called or the test ends.
func (r *rig) consume(name, protocol string, opts ...kgo.Opt) (stop func()) {
	cl := r.kgo(name, append(groupOptions(protocol), opts...)...)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			cl.PollFetches(ctx)
		}
	}()
	stop = sync.OnceFunc(func() { cancel(); <-done; cl.Close() })
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) awaitCommitted(partitions int32, offset int64) {
	r.t.Helper()
	for p := range partitions {
		r.await(fmt.Sprintf("offset %d of partition %d", offset, p), func() bool { return r.offset(p) == offset })
	}
}

// playGroup takes real consumers through a join, a crash, added partitions and a leave.
func playGroup(t *testing.T, r *rig, protocol string) {
	stopA, stopB := r.consume("a", protocol), r.consume("b", protocol)
	r.awaitStable(2)
	for p := range int32(3) {
		r.produce(p, 5)
	}
	r.awaitCommitted(3, 5)
	_, members, err := r.Group(t.Context(), group)
	check(t, err)
	equal(t, "the members' clients", map[string]bool{members[0].Client: true, members[1].Client: true}, map[string]bool{"a": true, "b": true})

	r.endpoint("b").Crash()
	crashed := r.Recorder().Now()
	stopB()
	r.inject(faults.Expire("b"))
	r.inject(faults.AddPartitions(topic, 1))
	r.produce(3, 5)
	r.awaitCommitted(4, 5)
	r.consume("b", protocol)
	r.awaitStable(2)
	stopA()
	r.awaitStable(1)

	removals := map[string]history.Cause{}
	delivered := map[history.Partition][]history.Span{}
	for _, e := range r.Recorder().Snapshot().Events {
		if c := e.Coordinator; c != nil && c.Kind == history.MemberRemoved && (e.Client == "a" || e.At > crashed) {
			removals[e.Client] = c.Cause
		}
		if x := e.Exchange; x != nil && x.API == history.APIFetch && x.Written > 0 {
			for _, p := range x.Reply.Partitions {
				if len(p.Log.Spans) > 0 {
					delivered[p.Partition] = p.Log.Spans
				}
			}
		}
	}
	equal(t, "removals", removals, map[string]history.Cause{"a": history.CauseLeft, "b": history.CauseSessionTimeout})
	for p := range int32(4) {
		equal(t, "records delivered", delivered[history.Partition{Topic: topic, Index: p}], []history.Span{{First: 0, Last: 4}})
	}
	equal(t, "the log", r.log.String(), "")
}

func TestFranzGoGroupOverTCP(t *testing.T) {
	for _, protocol := range protocols {
		for _, brokers := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s on %d", protocol, brokers), func(t *testing.T) {
				t.Parallel()
				playGroup(t, start(t, Config{Brokers: brokers}), protocol)
			})
		}
	}
}

func TestFranzGoGroupOnOlderKafka(t *testing.T) {
	for _, version := range []string{"2.3", "2.8", "3.9"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			playGroup(t, start(t, Config{KafkaVersion: version, Brokers: 2}), "cooperative")
		})
	}
}

func TestFranzGoOutlivesClusterFaults(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			playClusterFaults(start(t, Config{Brokers: 2}), protocol)
		})
	}
}

func playClusterFaults(r *rig, protocol string) {
	r.consume("a", protocol)
	r.consume("b", protocol)
	r.awaitStable(2)
	const short = 100 * time.Millisecond
	for i, fault := range []faults.Fault{
		faults.MoveLeader(topic, 0), faults.Leaderless(topic, 1).For(short), faults.MoveCoordinator(group, short),
		faults.RestartBroker(0, short), faults.Rebalance(group), faults.Isolate("a").For(short), faults.Fence("b"),
	} {
		r.inject(fault)
		for p := range int32(3) {
			r.produce(p, 1)
		}
		r.awaitCommitted(3, int64(i+1))
		r.awaitStable(2)
	}
}
