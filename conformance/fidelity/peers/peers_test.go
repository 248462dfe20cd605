package peers

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/internal/fidelity"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// kafkaDefaults are given to a peer whose own defaults differ, as a careful user would.
var kafkaDefaults = map[string]string{
	"group.initial.rebalance.delay.ms":     "3000",
	"group.min.session.timeout.ms":         "6000",
	"group.max.session.timeout.ms":         "1800000",
	"group.consumer.session.timeout.ms":    "45000",
	"group.consumer.heartbeat.interval.ms": "5000",
}

func settings(s *fidelity.Suite) map[string]string {
	all := maps.Clone(kafkaDefaults)
	for _, setting := range s.Settings {
		name, value, _ := strings.Cut(setting, "=")
		all[name] = value
	}
	return all
}

// patientTarget gives a peer the benefit of the doubt: a reply that Kafka gave
// by now may be late, and one that Kafka held back is looked for only briefly.
func patientTarget(bootstrap string) fidelity.Target {
	return fidelity.Target{
		Bootstrap:  bootstrap,
		Dial:       func(addr string) (net.Conn, error) { return net.Dial("tcp", addr) },
		ReplyLimit: 5 * time.Second,
		Answered: func(c *fidelity.Conn, expected bool) bool {
			if expected {
				return c.AnsweredWithin(5 * time.Second)
			}
			return c.AnsweredWithin(40 * time.Millisecond)
		},
	}
}

func playKfake(t *testing.T, c *fidelity.Case) ([]fidelity.Step, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(c.Suite.Brokers), kfake.BrokerConfigs(settings(c.Suite)))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	target := patientTarget(cluster.ListenAddrs()[0])
	target.CreateTopic = func(name string, partitions int32) error { return cluster.CreateTopic(name, partitions, nil) }
	target.Failover = func(group string) error {
		for old := cluster.CoordinatorFor(group); cluster.CoordinatorFor(group) == old; {
			cluster.RehashCoordinators()
		}
		return nil
	}
	return fidelity.Play(c, target)
}

func buildMock(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "mock")
	if out, err := exec.Command("go", "build", "-o", program, "./mock").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func playMock(t *testing.T, program string, c *fidelity.Case) ([]fidelity.Step, error) {
	cmd := exec.Command(program, "-brokers", strconv.Itoa(c.Suite.Brokers))
	cmd.Stderr = t.Output()
	stdin, _ := cmd.StdinPipe() // Start reports the same failures
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	replies := bufio.NewReader(stdout)
	bootstraps, err := replies.ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	order := func(words ...any) error {
		fmt.Fprintln(stdin, words...)
		_, err := replies.ReadString('\n')
		return err
	}
	all := settings(c.Suite)
	for name := range kafkaDefaults {
		if err := order("set", name, all[name]); err != nil {
			t.Fatal(err)
		}
	}
	if err := order("move", "g", 1); err != nil {
		t.Fatal(err)
	}
	bootstrap, _, _ := strings.Cut(strings.TrimSpace(bootstraps), ",")
	target := patientTarget(bootstrap)
	target.WholeSubscriptions = true // it aborts on half of one
	// The mock offers newer versions of these than librdkafka sends, and misreads them.
	target.Versions = map[kmsg.Key]int16{kmsg.JoinGroup: 5, kmsg.SyncGroup: 3, kmsg.Heartbeat: 3, kmsg.LeaveGroup: 1, kmsg.TxnOffsetCommit: 3}
	target.CreateTopic = func(name string, partitions int32) error { return order("topic", name, partitions) }
	target.Failover = func(group string) error { return order("move", group, 2) }
	return fidelity.Play(c, target)
}
