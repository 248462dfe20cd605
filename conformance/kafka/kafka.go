// Package kafka runs a real Apache Kafka for a test, through kafka.sh.
package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/internal/fidelity"
)

// OffsetsTopic holds the groups. The leader of a partition coordinates those in it.
const OffsetsTopic = "__consumer_offsets"

// Script is the path of kafka.sh.
var Script = func() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "kafka.sh")
}()

// Cluster is a running Apache Kafka on loopback.
type Cluster struct {
	// Addrs has each broker's address, by its id.
	Addrs []string
	// Client and Admin talk to the cluster directly.
	Client *kgo.Client
	Admin  *kadm.Client

	dir string
}

// Start runs a cluster until it is stopped. Settings are KEY=VALUE.
func Start(brokers int, settings ...string) (_ *Cluster, err error) {
	port, err := FreePorts(2 * brokers)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	for id := range brokers {
		c.Addrs = append(c.Addrs, fmt.Sprint("127.0.0.1:", port+id))
	}
	if c.dir, err = os.MkdirTemp("", "kafka"); err != nil {
		return nil, err
	}
	if c.Client, err = kgo.NewClient(kgo.SeedBrokers(c.Addrs...), kgo.MetadataMinAge(10*time.Millisecond)); err != nil {
		return nil, err
	}
	c.Admin = kadm.NewClient(c.Client)
	if err = run(slices.Concat([]string{"start", c.dir, "-p", strconv.Itoa(port), "-n", strconv.Itoa(brokers)}, settings)...); err == nil {
		err = c.AwaitBrokers(context.Background(), brokers)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends every broker, and deletes its data and log.
func (c *Cluster) Stop() error {
	c.Client.Close()
	return errors.Join(run("stop", c.dir), os.RemoveAll(c.dir))
}

// AwaitBrokers waits until the cluster lists this many brokers.
func (c *Cluster) AwaitBrokers(ctx context.Context, count int) error {
	return fidelity.Poll(fmt.Sprint(count, " brokers"), func() (bool, error) {
		up, _ := c.Admin.ListBrokers(ctx) // the one asked may be dead
		return len(up) == count, ctx.Err()
	})
}

// Kill crashes a broker, and keeps its data.
func (c *Cluster) Kill(broker int) error { return run("kill", c.dir, strconv.Itoa(broker)) }

// Restart starts a killed broker again.
func (c *Cluster) Restart(broker int) error { return run("restart", c.dir, strconv.Itoa(broker)) }

// MoveLeader hands a partition to another replica that is in sync, as a rolling restart does.
func (c *Cluster) MoveLeader(ctx context.Context, topic string, partition int32) error {
	describe := func() (kadm.PartitionDetail, error) {
		topics, err := c.Admin.ListTopicsWithInternal(ctx, topic)
		return topics[topic].Partitions[partition], err
	}
	var before kadm.PartitionDetail
	var next int
	err := fidelity.Poll("a follower in sync", func() (_ bool, err error) {
		before, err = describe()
		next = slices.IndexFunc(before.Replicas, func(id int32) bool { return id != before.Leader && slices.Contains(before.ISR, id) })
		return next >= 0, err
	})
	if err != nil {
		return err
	}
	var move kadm.AlterPartitionAssignmentsReq
	move.Assign(topic, partition, slices.Concat(before.Replicas[next:], before.Replicas[:next]))
	if _, err := c.Admin.AlterPartitionAssignments(ctx, move); err != nil {
		return err
	}
	return fidelity.Poll("the new leader", func() (bool, error) {
		if _, err := c.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {partition: {}}}); err != nil {
			return false, err
		}
		now, err := describe()
		return now.Leader == before.Replicas[next], err
	})
}

func run(args ...string) error {
	if out, err := exec.Command(Script, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kafka.sh %v: %w\n%s", args, err, bytes.TrimSpace(out))
	}
	return nil
}

// These ports are below the ones that Linux gives to outgoing connections.
const firstPort, portCount = 20000, 12000

// A random start keeps test processes that run side by side off each other's ports.
var (
	portsStart = rand.IntN(portCount)
	portsTried atomic.Int32
)

// FreePorts returns the first of count consecutive free ports, and never the same ones twice.
func FreePorts(count int) (int, error) {
search:
	for tried := 0; tried < portCount; {
		tried = int(portsTried.Add(int32(count)))
		first := firstPort + (portsStart+tried-count)%portCount
		for port := first; port < first+count; port++ {
			l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				continue search
			}
			l.Close()
		}
		return first, nil
	}
	return 0, fmt.Errorf("no %d free ports in a row from %d up", count, firstPort)
}
