package interop

import (
	"encoding/json"
	"fmt"
	"testing"

	"example.com/fakebroker/conformance/clients"
)

const (
	group = "billing"
	topic = "orders"

	sessionMS   = "3000"
	heartbeatMS = "300"
	refreshMS   = "500"
	commitMS    = "200"
)

// A consumer is a kind of group member: kcat, or one of the adapters.
type consumer struct{ client, version, protocol string }

// watchesPartitions is false where only a change of members brings added
// partitions into use. With KIP-848 the broker does the watching.
func (c consumer) watchesPartitions() bool {
	return c.client != "platformatic" || c.protocol == clients.Consumer
}

// start runs one member. env overrides an adapter's settings.
func (c consumer) start(t *testing.T, name, bootstrap string, env ...string) *process {
	t.Helper()
	if c.client == "kcat" {
		return start(t, name, c.kcat(name, bootstrap), nil)
	}
	argv, err := clients.Command(t.Context(), c.client, c.version)
	if err != nil {
		t.Fatal(err)
	}
	refresh := refreshMS
	if c.client == "platformatic" && c.protocol == clients.Consumer {
		refresh = "0" // it crashes when assigned a partition that its cached metadata lacks
	}
	return start(t, name, argv, append([]string{
		"FAKEBROKER_BOOTSTRAP=" + bootstrap,
		"FAKEBROKER_GROUP=" + group,
		"FAKEBROKER_TOPICS=" + topic,
		"FAKEBROKER_NAME=" + name,
		"FAKEBROKER_PROTOCOL=" + c.protocol,
		"FAKEBROKER_SESSION_TIMEOUT_MS=" + sessionMS,
		"FAKEBROKER_HEARTBEAT_MS=" + heartbeatMS,
		"FAKEBROKER_METADATA_REFRESH_MS=" + refresh,
		"FAKEBROKER_COMMIT_INTERVAL_MS=" + commitMS,
	}, env...))
}

// kcat is told to print each record as the adapters do.
func (c consumer) kcat(name, bootstrap string) []string {
	assignor := map[string]string{clients.Eager: "range", clients.Cooperative: "cooperative-sticky"}[c.protocol]
	return []string{
		"kcat", "-b", bootstrap, "-u",
		"-f", `{"name":"records_consumed","partitions":[{"partition":%p,"count":1,"minOffset":%o,"maxOffset":%o}]}\n`,
		"-X", "client.id=" + name,
		"-X", "partition.assignment.strategy=" + assignor,
		"-X", "auto.offset.reset=earliest",
		"-X", "session.timeout.ms=" + sessionMS,
		"-X", "heartbeat.interval.ms=" + heartbeatMS,
		"-X", "topic.metadata.refresh.interval.ms=" + refreshMS,
		"-X", "fetch.wait.max.ms=100",
		"-G", group, topic,
	}
}

type event struct {
	Name       string
	Partitions []struct {
		Partition                   int32
		Count, MinOffset, MaxOffset int64
	}
}

func events(t *testing.T, member *process) []event {
	t.Helper()
	var all []event
	for _, line := range member.stdout.lines() {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%s printed %q: %v", member.name, line, err)
		}
		all = append(all, e)
	}
	return all
}

type position struct {
	partition int32
	offset    int64
}

// awaitRead waits until each of the records has reached some member's application.
func awaitRead(t *testing.T, members []*process, records []position) {
	t.Helper()
	await(t, "every record to be read", func() error {
		read := map[position]bool{}
		for _, member := range members {
			for _, e := range events(t, member) {
				if e.Name != "records_consumed" {
					continue
				}
				for _, p := range e.Partitions {
					if p.Count != p.MaxOffset-p.MinOffset+1 {
						t.Fatalf("%s read a batch with a gap: %+v", member.name, p)
					}
					for offset := p.MinOffset; offset <= p.MaxOffset; offset++ {
						read[position{p.Partition, offset}] = true
					}
				}
			}
		}
		for _, record := range records {
			if !read[record] {
				return fmt.Errorf("nobody read offset %d of partition %d", record.offset, record.partition)
			}
		}
		return nil
	})
}
