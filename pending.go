package fakebroker

import (
	"context"
	"errors"
	"net"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

var errNoFront = errors.New("fakebroker: not connected to the wire front yet")

// Cluster is a running broker. It is safe for concurrent use.
type Cluster struct{ recorder *history.Recorder }

// Client is one client's own endpoint.
type Client struct {
	cluster *Cluster
	name    string
}

// Offsets holds a number for each partition.
type Offsets map[history.Partition]int64

// TopicInfo is a topic and its partitions.
type TopicInfo struct {
	Name       string          `json:"name"`
	Partitions []PartitionInfo `json:"partitions"`
}

// PartitionInfo is the extent of a partition's log.
type PartitionInfo struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// Group is the state of a group.
type Group struct {
	Name       string   `json:"name"`
	Type       string   `json:"type,omitempty"`
	State      string   `json:"state"`
	Generation int32    `json:"generation"`
	Members    []Member `json:"members"`
}

// Member is the state of a group's member.
type Member struct {
	ID       string              `json:"id"`
	Instance string              `json:"instance,omitempty"`
	Client   string              `json:"client"`
	Topics   []string            `json:"topics"`
	Assigned []history.Partition `json:"assigned"`
	Awaited  string              `json:"awaited,omitempty"`
}

func New(...Option) (*Cluster, error) { return nil, errNoFront }
func (c *Cluster) Close() error       { return errNoFront }
func (c *Cluster) Addrs() []string    { return nil }
func (c *Cluster) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return nil, errNoFront
}
func (c *Cluster) Client(name string) (*Client, error)           { return nil, errNoFront }
func (c *Cluster) Clients() []*Client                            { return nil }
func (c *Cluster) History() *history.History                     { return c.recorder.Snapshot() }
func (c *Cluster) Watch(see func(*history.Event)) (stop func())  { return c.recorder.Watch(see) }
func (c *Cluster) Now() time.Duration                            { return c.recorder.Now() }
func (c *Cluster) Note(text string)                              {}
func (c *Cluster) Inject(faults.Fault) (*faults.Injected, error) { return nil, errNoFront }
func (c *Cluster) Faults() []*faults.Injected                    { return nil }
func (c *Cluster) CreateTopic(ctx context.Context, name string, partitions int32) error {
	return errNoFront
}
func (c *Cluster) AddPartitions(ctx context.Context, topic string, n int32) error { return errNoFront }
func (c *Cluster) DeleteTopic(ctx context.Context, name string) error             { return errNoFront }
func (c *Cluster) Topics(ctx context.Context) ([]TopicInfo, error)                { return nil, errNoFront }

// Produce places keyed records as Kafka's default partitioner does, and the rest in turn.
func (c *Cluster) Produce(ctx context.Context, topic string, records ...Record) ([]Record, error) {
	return nil, errNoFront
}
func (c *Cluster) ProduceTo(ctx context.Context, topic string, partition int32, records ...Record) ([]Record, error) {
	return nil, errNoFront
}
func (c *Cluster) Records(ctx context.Context, topic string) ([]Record, error) {
	return nil, errNoFront
}
func (c *Cluster) SeedOffsets(ctx context.Context, group string, offsets Offsets) error {
	return errNoFront
}

// Offsets reads through a recorded OffsetFetch: call it last to give the checks their final read.
func (c *Cluster) Offsets(ctx context.Context, group string) (Offsets, error) { return nil, errNoFront }
func (c *Cluster) Lag(ctx context.Context, group string) (Offsets, error)     { return nil, errNoFront }
func (c *Cluster) Group(ctx context.Context, name string) (Group, error)      { return Group{}, errNoFront }
func (c *Cluster) Groups(ctx context.Context) ([]Group, error)                { return nil, errNoFront }
func (c *Cluster) AwaitStable(ctx context.Context, group string, members int) error {
	return errNoFront
}

// AwaitMembers waits until the group is stable with exactly these clients (a crashed one's old member does not count).
func (c *Cluster) AwaitMembers(ctx context.Context, group string, clients ...string) error {
	return errNoFront
}
func (c *Cluster) AwaitDrained(ctx context.Context, group string) error { return errNoFront }
func (c *Cluster) AwaitHits(ctx context.Context, fault *faults.Injected, n int) error {
	return errNoFront
}

// AwaitEvent returns the first event, past or future, that matches.
func (c *Cluster) AwaitEvent(ctx context.Context, match func(*history.Event) bool) (*history.Event, error) {
	return nil, errNoFront
}
func (c *Client) Name() string    { return c.name }
func (c *Client) Addrs() []string { return nil }
func (c *Client) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return nil, errNoFront
}

// Crash cuts the client off for good, and reports it. Cluster.Client(name) then gives a fresh endpoint.
func (c *Client) Crash() {}
