package fidelity

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fakebroker/conformance/kafka"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patience allows for JVMs that start on a busy machine.
const patience = 3 * time.Minute

var onKafka = flag.Bool("on-kafka", false, "run Kafka's programs against Kafka itself, to check what their tests expect")

// TestKafkasPrograms runs each program against its own `fakebroker serve`.
func TestKafkasPrograms(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "fakebroker")
	if !*onKafka {
		build := exec.Command("go", "build", "-o", binary, "./cmd/fakebroker")
		build.Dir = "../.."
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	for name, test := range map[string]func(*server){
		"classic consumer":     func(s *server) { testConsumers(s, "classic") },
		"KIP-848 consumer":     func(s *server) { testConsumers(s, "consumer") },
		"classic group tool":   func(s *server) { testGroupTool(s, "classic") },
		"KIP-848 group tool":   func(s *server) { testGroupTool(s, "consumer") },
		"exactly-once Streams": testWordCount,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(serve(t, binary))
		})
	}
}

// A server is a broker process and the test that uses it.
type server struct {
	*testing.T
	bootstrap string
	control   string // empty on Kafka
	admin     *kadm.Client
}

func serve(t *testing.T, binary string) *server {
	s := &server{T: t}
	if *onKafka {
		k, err := kafka.Start(1, "group.initial.rebalance.delay.ms=0")
		s.must(err)
		t.Cleanup(func() { s.must(k.Stop()) })
		s.bootstrap = k.Addrs[0]
	} else {
		port, err := kafka.FreePorts(2)
		s.must(err)
		s.bootstrap, s.control = fmt.Sprint("127.0.0.1:", port), fmt.Sprint("127.0.0.1:", port+1)
		s.start(func(string) {}, binary, "serve", "--listen", s.bootstrap, "--control", s.control)
		s.await("the broker to listen", func() bool { return listens(s.bootstrap) && listens(s.control) })
	}
	s.admin = kadm.NewClient(newClient(t, s.bootstrap, kgo.MetadataMinAge(10*time.Millisecond)))
	return s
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

func listens(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

// A process runs until it is stopped or the test ends.
type process struct {
	*exec.Cmd
	wait func() error
}

// start passes each line of the program's standard output to see.
func (s *server) start(see func(line string), program string, args ...string) *process {
	s.Helper()
	cmd := exec.Command(program, args...)
	cmd.Stderr = s.Output()
	stdout, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	p := &process{cmd, sync.OnceValue(func() error {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			see(lines.Text())
		}
		_, _ = io.Copy(io.Discard, stdout)
		return cmd.Wait()
	})}
	go p.wait() //nolint:errcheck // whoever stops the process gets the result
	s.Cleanup(p.kill)
	return p
}

func (p *process) kill() { _, _ = p.Process.Kill(), p.wait() }

// tool runs one of Kafka's tools to its end, and returns all that it printed.
func (s *server) tool(name, args string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), kafka.Script, append([]string{"tool", name, "--bootstrap-server", s.bootstrap}, strings.Fields(args)...)...)
	out, err := cmd.CombinedOutput()
	s.Logf("kafka-%s %s (error: %v)\n%s", name, args, err, out)
	return string(out)
}

func (s *server) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *server) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *server) createTopic(name string, partitions int32) {
	s.Helper()
	_, err := s.admin.CreateTopic(s.Context(), partitions, 1, nil, name)
	s.must(err)
}

// produce adds count records to each of the topic's first partitions.
func (s *server) produce(topic string, partitions int32, count int, value string) {
	s.Helper()
	var records []*kgo.Record
	for partition := range partitions {
		for i := range count {
			records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: []byte(strconv.Itoa(i)), Value: []byte(value)})
		}
	}
	// A new client knows of partitions that were added a moment ago.
	producer := newClient(s.T, s.bootstrap, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s.must(producer.ProduceSync(s.Context(), records...).FirstErr())
}
