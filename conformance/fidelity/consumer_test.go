package fidelity

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/fakebroker/conformance/kafka"
)

const (
	topic = "orders"
	group = "billing"
)

// A javaConsumer is one VerifiableConsumer, and what it has reported.
type javaConsumer struct {
	*process
	mu    sync.Mutex
	owned map[int32]bool
	read  map[int32][]int64
}

func (s *server) startConsumer(protocol, name string) *javaConsumer {
	s.Helper()
	properties := "client.id=" + name + "\nmetadata.max.age.ms=500\n"
	if protocol == "classic" {
		properties += "heartbeat.interval.ms=200\n"
	}
	file := filepath.Join(s.TempDir(), "consumer.properties")
	s.must(os.WriteFile(file, []byte(properties), 0o600))
	c := &javaConsumer{owned: map[int32]bool{}, read: map[int32][]int64{}}
	c.process = s.start(c.see, kafka.Script, "tool", "verifiable-consumer", "--bootstrap-server", s.bootstrap,
		"--topic", topic, "--group-id", group, "--group-protocol", protocol, "--verbose", "--command-config", file)
	return c
}

func (c *javaConsumer) see(line string) {
	var event struct {
		Name       string
		Partition  int32
		Offset     int64
		Partitions []struct{ Partition int32 }
	}
	if json.Unmarshal([]byte(line), &event) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if event.Name == "record_data" {
		c.read[event.Partition] = append(c.read[event.Partition], event.Offset)
	}
	for _, p := range event.Partitions {
		switch event.Name {
		case "partitions_assigned":
			c.owned[p.Partition] = true
		case "partitions_revoked":
			delete(c.owned, p.Partition)
		}
	}
}

func (c *javaConsumer) partitions() []int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.owned))
}

// stop lets the consumer leave its group.
func (c *javaConsumer) stop(s *server) {
	s.Helper()
	s.must(c.Process.Signal(syscall.SIGTERM))
	_ = c.wait() // the exit status is the signal's
}

// awaitShares waits until the consumers own the partitions in equal parts, each partition once.
func (s *server) awaitShares(partitions int, consumers ...*javaConsumer) {
	s.Helper()
	s.await("equal shares", func() bool {
		var all []int32
		for _, c := range consumers {
			owned := c.partitions()
			if len(owned) != partitions/len(consumers) {
				return false
			}
			all = append(all, owned...)
		}
		slices.Sort(all)
		return len(slices.Compact(all)) == partitions
	})
}

// awaitCommitted waits until the group has committed these offsets, by partition.
func (s *server) awaitCommitted(want ...int64) {
	s.Helper()
	s.await("the commits", func() bool { return slices.Equal(s.committed(), want) })
}

func (s *server) committed() []int64 {
	offsets, _ := s.admin.FetchOffsets(s.Context(), group) // the callers compare the result
	var at []int64
	for _, o := range offsets.Sorted() {
		at = append(at, o.At)
	}
	return at
}

// testConsumers has a second consumer join, kafka-topics add partitions, and the first one leave.
func testConsumers(s *server, protocol string) {
	s.tool("topics", "--create --topic "+topic+" --partitions 2")
	s.produce(topic, 2, 10, "first")
	one := s.startConsumer(protocol, "one")
	s.awaitCommitted(10, 10)

	two := s.startConsumer(protocol, "two")
	s.awaitShares(2, one, two)

	s.tool("topics", "--alter --topic "+topic+" --partitions 4")
	if out := s.tool("topics", "--describe --topic "+topic); !strings.Contains(out, "PartitionCount: 4") {
		s.Fatal("kafka-topics does not show 4 partitions")
	}
	s.awaitShares(4, one, two)
	s.produce(topic, 4, 10, "second")
	s.awaitCommitted(20, 20, 10, 10)

	one.stop(s)
	s.awaitShares(4, two)
	s.produce(topic, 4, 10, "third")
	s.awaitCommitted(30, 30, 20, 20)
	two.stop(s)

	for partition, count := range []int{30, 30, 20, 20} {
		read := slices.Concat(one.read[int32(partition)], two.read[int32(partition)])
		slices.Sort(read)
		if len(read) != count || len(slices.Compact(read)) != count {
			s.Errorf("partition %d: want each of %d records once, got offsets %v", partition, count, read)
		}
	}
}
