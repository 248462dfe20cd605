package interop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/conformance/clients"
)

const recordsPerWave = 20 // in each partition

// A server is `fakebroker serve`, driven only through the Kafka protocol.
type server struct {
	*process
	Bootstrap string
	Clients   map[string]string

	history    string
	admin      *kadm.Client
	partitions int
	end        map[int32]int64
}

// serve starts a broker with an endpoint for each name. `go test -artifacts` keeps its history.
func serve(t *testing.T, endpoints ...string) *server {
	t.Helper()
	s := &server{history: filepath.Join(t.ArtifactDir(), "history.jsonl"), partitions: 6, end: map[int32]int64{}}
	argv := []string{
		fakebroker, "serve", "--listen", "127.0.0.1:0", "--history", s.history,
		"--topic", fmt.Sprintf("%s:%d", topic, s.partitions),
		"--set", "group.max.session.timeout.ms=10000",
		"--set", "group.consumer.session.timeout.ms=" + sessionMS,
		"--set", "group.consumer.heartbeat.interval.ms=" + heartbeatMS,
	}
	for _, name := range endpoints {
		argv = append(argv, "--client", name)
	}
	s.process = start(t, "serve", argv, nil)
	await(t, "the broker's addresses", func() error {
		return json.Unmarshal([]byte(strings.Join(s.stdout.lines(), "")), s)
	})
	for _, name := range endpoints {
		if s.Clients[name] == "" {
			t.Fatalf("no address for %s in %s", name, s.stdout.lines())
		}
	}
	client := s.connect(t)
	t.Cleanup(client.Close)
	s.admin = kadm.NewClient(client)
	return s
}

func (s *server) address(name string) string { return cmp.Or(s.Clients[name], s.Bootstrap) }

func (s *server) connect(t *testing.T) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Bootstrap), kgo.ClientID("tester"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// produce writes a wave of records to every partition, with a new client that knows them all.
func (s *server) produce(t *testing.T) []position {
	t.Helper()
	client := s.connect(t)
	defer client.Close()
	var records []*kgo.Record
	for i := range s.partitions * recordsPerWave {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(i % s.partitions), Value: []byte("order")})
	}
	if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatalf("produce: %v", err)
	}
	var written []position
	for _, r := range records {
		written = append(written, position{r.Partition, r.Offset})
		s.end[r.Partition] = r.Offset + 1
	}
	return written
}

func (s *server) addPartitions(t *testing.T, n int) {
	t.Helper()
	s.partitions += n
	replies, err := s.admin.UpdatePartitions(t.Context(), s.partitions, topic)
	if err := errors.Join(err, replies.Error()); err != nil {
		t.Fatalf("add partitions: %v", err)
	}
}

// awaitStable waits until n members, speaking protocol, share all the partitions.
func (s *server) awaitStable(t *testing.T, protocol string, n int) {
	t.Helper()
	await(t, fmt.Sprintf("%d members to share %d partitions", n, s.partitions), func() error {
		state, shares, err := s.describe(t, protocol)
		total := 0
		for _, share := range shares {
			total += share
		}
		if err == nil && (state != "Stable" || len(shares) != n || total != s.partitions || slices.Contains(shares, 0)) {
			return fmt.Errorf("the group is %s, and its members have %v partitions", state, shares)
		}
		return err
	})
}

// describe returns the group's state and how many partitions each member has.
func (s *server) describe(t *testing.T, protocol string) (state string, shares []int, err error) {
	if protocol == clients.Consumer {
		groups, err := s.admin.DescribeConsumerGroups(t.Context(), group)
		for _, member := range groups[group].Members {
			shares = append(shares, len(member.Assignment[topic]))
		}
		return groups[group].State, shares, errors.Join(err, groups.Error())
	}
	groups, err := s.admin.DescribeGroups(t.Context(), group)
	for _, member := range groups[group].Members {
		share := 0
		if assignment, ok := member.Assigned.AsConsumer(); ok && len(assignment.Topics) > 0 {
			share = len(assignment.Topics[0].Partitions)
		}
		shares = append(shares, share)
	}
	if assignor := groups[group].Protocol; assignor != "" && (assignor == "cooperative-sticky") != (protocol == clients.Cooperative) {
		t.Fatalf("asked for the %s protocol, and the group chose the %s assignor", protocol, assignor)
	}
	return groups[group].State, shares, errors.Join(err, groups.Error())
}

func (s *server) awaitCommitted(t *testing.T) {
	t.Helper()
	await(t, "every record to be committed", func() error {
		offsets, err := s.admin.FetchOffsets(t.Context(), group)
		if err != nil {
			return err
		}
		for partition, end := range s.end {
			if committed, _ := offsets.Lookup(topic, partition); committed.At != end {
				return fmt.Errorf("partition %d is at %d of %d", partition, committed.At, end)
			}
		}
		return nil
	})
}

// check stops the broker and requires `fakebroker check` to pass its history.
func (s *server) check(t *testing.T) {
	t.Helper()
	s.signal(t, syscall.SIGTERM)
	served := s.status(t)
	check := start(t, "check", []string{fakebroker, "check", s.history}, nil)
	if checked := check.status(t); checked != 0 || served != 0 {
		t.Errorf("serve exited with status %d and check with %d:\n%s", served, checked, strings.Join(check.stdout.lines(), "\n"))
	}
}
