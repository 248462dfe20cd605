package fidelity

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/fakebroker/internal/fidelity"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const kafkaScript = "../kafka/kafka.sh"

// orderedKafka makes Kafka handle requests in the order of their arrival, which
// the barrier relies on, and keeps the expiry sweep out of unrelated cases.
var orderedKafka = []string{
	"num.network.threads=1", "num.io.threads=1", "offsets.topic.num.partitions=1", "transaction.state.log.num.partitions=1",
	"group.coordinator.append.linger.ms=0", "offsets.commit.timeout.ms=60000", "offsets.retention.check.interval.ms=86400000",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms=200", "broker.session.timeout.ms=120000",
}

// A kafka is a running Apache Kafka that many cases share.
type kafka struct {
	bootstrap string
	brokers   int
	client    *kgo.Client
	admin     *kadm.Client
	noDelay   bool // group.initial.rebalance.delay.ms is 0
	plays     atomic.Int64

	publishing sync.Mutex
	published  int
}

// startKafka starts the cluster that s needs. It runs until owner ends.
func startKafka(t, owner *testing.T, s *fidelity.Suite) *kafka {
	t.Helper()
	brokers, settings := s.Brokers, s.Settings
	dir := owner.TempDir()
	owner.Cleanup(func() { script(owner, "stop", dir) })
	args := []string{"start", dir, "-p", strconv.Itoa(freePorts(t, 2*brokers)), "-n", strconv.Itoa(brokers)}
	k := &kafka{
		bootstrap: script(t, slices.Concat(args, orderedKafka, settings)...),
		brokers:   brokers,
		noDelay:   slices.Contains(settings, "group.initial.rebalance.delay.ms=0"),
	}
	k.client = newClient(owner, k.bootstrap, kgo.MetadataMinAge(10*time.Millisecond))
	k.admin = kadm.NewClient(k.client)
	err := fidelity.Poll("every broker to register", func() (bool, error) {
		up, err := k.admin.ListBrokers(t.Context())
		return len(up) == brokers, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func newClient(t *testing.T, bootstrap string, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(bootstrap))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func script(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(kafkaScript, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kafka.sh %v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(bytes.TrimSpace(out))
}

// nextPort stays below the ports that Linux gives to outgoing connections.
var nextPort atomic.Int32

// freePorts returns the first of count consecutive free ports.
func freePorts(t *testing.T, count int) int {
	t.Helper()
	for {
		end := 24000 + int(nextPort.Add(int32(count)))
		if end > 32000 {
			t.Fatal("no free ports")
		}
		port := end - count
		for ; port < end; port++ {
			l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				break
			}
			l.Close()
		}
		if port == end {
			return end - count
		}
	}
}

func dialTCP(addr string) (net.Conn, error) { return net.Dial("tcp", addr) }
