package fidelity

import (
	"flag"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/fakebroker/conformance/kafka"
	"example.com/fakebroker/internal/fidelity"
)

var long = flag.Bool("long", false, "also play the cases that wait for Kafka's timers or need a cluster of their own")

// orderedKafka makes Kafka handle requests in the order of their arrival, which
// the barrier relies on, and keeps the expiry sweep out of unrelated cases.
var orderedKafka = []string{
	"num.network.threads=1", "num.io.threads=1", "offsets.topic.num.partitions=1", "transaction.state.log.num.partitions=1",
	"group.coordinator.append.linger.ms=0", "offsets.commit.timeout.ms=60000", "offsets.retention.check.interval.ms=86400000",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms=200", "broker.session.timeout.ms=120000",
}

// A cluster is a running Apache Kafka that many cases share.
type cluster struct {
	*kafka.Cluster
	setup   string
	noDelay bool // group.initial.rebalance.delay.ms is 0
	plays   atomic.Int64

	publishing sync.Mutex
	published  int
}

// running is the one cluster that there is at a time.
var running *cluster

func TestMain(m *testing.M) {
	status := m.Run()
	if err := stopRunning(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func stopRunning() error {
	k := running
	if running = nil; k == nil {
		return nil
	}
	return k.Stop()
}

func setupOf(s *fidelity.Suite) string { return fmt.Sprint(s.Brokers, s.Settings) }

// clusterFor starts the cluster that s needs, unless it runs already.
func clusterFor(t *testing.T, s *fidelity.Suite) *cluster {
	t.Helper()
	if running != nil && running.setup == setupOf(s) {
		return running
	}
	if err := stopRunning(); err != nil {
		t.Fatal(err)
	}
	started, err := kafka.Start(s.Brokers, slices.Concat(orderedKafka, s.Settings)...)
	if err != nil {
		t.Fatal(err)
	}
	running = &cluster{Cluster: started, setup: setupOf(s), noDelay: slices.Contains(s.Settings, "group.initial.rebalance.delay.ms=0")}
	return running
}

func dialTCP(addr string) (net.Conn, error) { return net.Dial("tcp", addr) }
