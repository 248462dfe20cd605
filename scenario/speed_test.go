//go:build synctests && unix

package scenario_test

import (
	"context"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/scenario"
)

// TestScenarioRate is a benchmark, and asserts no speed. It is a test because a
// synctest bubble needs a *testing.T. Run it with SCENARIO_RATE=200, the number
// of scenarios in each of its rounds.
func TestScenarioRate(t *testing.T) {
	n, _ := strconv.Atoi(os.Getenv("SCENARIO_RATE"))
	if n == 0 {
		t.Skip("set SCENARIO_RATE to measure")
	}
	unsettled := 0
	stalls := func(s scenario.Scenario) (stalled bool) {
		synctest.Test(t, func(t *testing.T) { stalled = !playOnKfake(t, s) })
		return stalled
	}
	// A scenario that kfake cannot finish would count against it.
	scenarios := slices.DeleteFunc(kfakeScenarios(n), stalls)
	t.Logf("kfake settles in %d of %d scenarios", len(scenarios), n)
	n = len(scenarios)
	ours := func(parallel int) func() {
		return func() {
			runner := scenario.Runner{Consumer: scenario.Func(plainConsumer), VirtualTime: t, Parallel: parallel}
			for result, err := range runner.RunAll(t.Context(), slices.Values(scenarios)) {
				if err != nil || len(result.Failures) > 0 {
					t.Fatalf("%v\n%s\n%s", err, result.Scenario, result)
				}
			}
		}
	}
	names := []string{"bare kfake, one at a time", "fakebroker, one at a time", "fakebroker, side by side"}
	contenders := []func(){func() {
		for _, s := range scenarios {
			if stalls(s) {
				unsettled++
			}
		}
	}, ours(1), ours(0)}

	// The best of several rounds, taken in turn, is least disturbed by other work.
	wall, cpu := slices.Repeat([]time.Duration{time.Hour}, 3), slices.Repeat([]time.Duration{time.Hour}, 3)
	for range 5 {
		for i, play := range contenders {
			runtime.GC()
			begun, used := time.Now(), processorTime()
			play()
			wall[i], cpu[i] = min(wall[i], time.Since(begun)), min(cpu[i], processorTime()-used)
		}
	}
	t.Logf("in %d timed plays it did not", unsettled)
	for i, name := range names {
		t.Logf("%-26s %4.0f scenarios/s (%.2fx), %5.2f ms of CPU each (%.2fx as many per CPU second)", name,
			float64(n)/wall[i].Seconds(), wall[0].Seconds()/wall[i].Seconds(), cpu[i].Seconds()*1000/float64(n), cpu[0].Seconds()/cpu[i].Seconds())
	}
}

// kfakeScenarios keeps to steps that kfake can play too.
func kfakeScenarios(n int) (scenarios []scenario.Scenario) {
	g := scenario.Generator{Runs: n, Moves: scenario.Only("join", "leave", "crash", "produce"), Base: scenario.Scenario{Brokers: 1}}
	for s := range g.Scenarios() {
		s.Defaults.TimePerRecord = 0
		for i, step := range s.Steps {
			if step.Await != nil {
				s.Steps[i] = scenario.Wait(300 * time.Millisecond)
			} else if step.Produce != nil && step.Produce.Rate != nil {
				s.Steps[i] = scenario.Produce("orders", 20)
			}
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

// playOnKfake takes the same steps and ends in the same way, with a stable group
// that has committed one more record in each partition. It records and checks nothing.
func playOnKfake(t *testing.T, s scenario.Scenario) (settled bool) {
	var network kfake.VirtualNetwork
	partitions := s.Topics[0].Partitions
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.Ports(9092), kfake.ListenFn(network.Listen), kfake.SeedTopics(partitions, "orders"),
		kfake.GroupMinSessionTimeout(time.Millisecond),
		kfake.BrokerConfigs(map[string]string{"group.consumer.session.timeout.ms": "2000", "group.consumer.heartbeat.interval.ms": "100"}))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	tester, _ := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.Dialer(network.DialContext), kgo.DisableClientMetrics(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer tester.Close()
	produced := 0
	produce := func(n int) {
		var records []*kgo.Record
		for ; n > 0; n, produced = n-1, produced+1 {
			records = append(records, &kgo.Record{Topic: "orders", Partition: int32(produced) % partitions, Value: []byte(strconv.Itoa(produced))})
		}
		if err := tester.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	var consumers sync.WaitGroup
	running := map[string]*kfakeMember{}
	for _, step := range s.Steps {
		for _, name := range step.Start {
			running[name] = startOnKfake(t, &consumers, &network, cluster.ListenAddrs(), s.Defaults.Protocol)
		}
		for _, name := range slices.Concat(step.Stop, step.Crash) {
			running[name].end(len(step.Crash) > 0)
			delete(running, name)
		}
		if step.Produce != nil {
			produce(step.Produce.Count)
		}
		time.Sleep(time.Duration(step.Wait))
	}
	admin := kadm.NewClient(tester)
	settled = poll(func() bool { return isStableOnKfake(t, admin, s.Defaults.Protocol, len(running)) })
	produce(int(partitions))
	settled = settled && poll(func() bool {
		offsets, _ := admin.FetchOffsets(t.Context(), scenario.DefaultGroup)
		committed := 0
		offsets.Each(func(o kadm.OffsetResponse) { committed += int(max(o.At, 0)) })
		return committed == produced
	})
	for _, member := range running {
		member.stop()
	}
	consumers.Wait()
	return settled
}

func poll(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func isStableOnKfake(t *testing.T, admin *kadm.Client, protocol scenario.Protocol, members int) bool {
	if protocol == scenario.KIP848 {
		groups, _ := admin.DescribeConsumerGroups(t.Context(), scenario.DefaultGroup)
		return groups[scenario.DefaultGroup].State == "Stable" && len(groups[scenario.DefaultGroup].Members) == members
	}
	groups, _ := admin.DescribeGroups(t.Context(), scenario.DefaultGroup)
	return groups[scenario.DefaultGroup].State == "Stable" && len(groups[scenario.DefaultGroup].Members) == members
}

type kfakeMember struct {
	stop, cutOff context.CancelFunc
	ended        chan struct{}
}

func (m *kfakeMember) end(crash bool) {
	if crash {
		m.cutOff()
	}
	if m.stop(); !crash {
		<-m.ended
	}
}

// startOnKfake spells out what Env.KgoOptions gives.
func startOnKfake(t *testing.T, consumers *sync.WaitGroup, network *kfake.VirtualNetwork, addrs []string, protocol scenario.Protocol) *kfakeMember {
	const tick = 100 * time.Millisecond
	ctx, stop := context.WithCancel(t.Context())
	wired, cutOff := context.WithCancel(t.Context())
	dial := func(ctx context.Context, kind, address string) (net.Conn, error) {
		if wired.Err() != nil {
			return nil, net.ErrClosed
		}
		conn, err := network.DialContext(ctx, kind, address)
		if err == nil {
			context.AfterFunc(wired, func() { conn.Close() })
		}
		return conn, err
	}
	opts := []kgo.Opt{
		kgo.SeedBrokers(addrs...), kgo.Dialer(dial), kgo.DisableClientMetrics(), kgo.ConsumerGroup(scenario.DefaultGroup), kgo.ConsumeTopics("orders"),
		kgo.SessionTimeout(20 * tick), kgo.HeartbeatInterval(tick), kgo.RebalanceTimeout(50 * tick), kgo.MetadataMaxAge(5 * tick),
		kgo.MetadataMinAge(tick / 2), kgo.FetchMaxWait(tick), kgo.AutoCommitInterval(tick), kgo.RequestTimeoutOverhead(20 * tick),
		kgo.RetryTimeout(20 * tick), kgo.RetryBackoffFn(func(int) time.Duration { return tick / 2 }),
	}
	switch protocol {
	case scenario.Eager:
		opts = append(opts, kgo.Balancers(kgo.RangeBalancer()))
	case scenario.KIP848:
		opts = append(opts, kgo.Balancers(kgo.StickyBalancer()), kgo.ServerSideBalancer())
	}
	member := &kfakeMember{stop, cutOff, make(chan struct{})}
	consumers.Go(func() {
		defer close(member.ended)
		if err := consumeWith(ctx, opts, func(string, int32, int64) {}); err != nil {
			t.Error(err)
		}
	})
	return member
}
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
