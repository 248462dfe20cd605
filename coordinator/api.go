// Package coordinator is Kafka's group coordinator as a state machine.
package coordinator

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Config sets up a Coordinator. The zero value is one broker on the test profile.
type Config struct {
	Settings Settings
	Seed     uint64 // decides the member ids
	Brokers  int    // nodes are numbered from 0
	// Place names the node that coordinates a group until it is moved. It is
	// called on a group's first use, and for groups that do not exist.
	// Nil means Kafka's hash of the group id.
	Place func(group string) int32
}

// Token ties a Reply to its Request. The caller picks it.
type Token uint64

// Request is one client request, as a broker received it.
type Request struct {
	Token      Token
	Node       int32
	ClientID   string
	ClientHost string       // as Kafka shows it: "/127.0.0.1"
	Body       kmsg.Request // its byte slices and arrays are copied where kept
}

// Coordinator holds the groups of every node of a cluster. It is not safe for
// concurrent use. Each method that takes the time first fires the timers due.
type Coordinator struct{}

// New returns a coordinator with no groups and no topics.
func New(Config) *Coordinator { return &Coordinator{} }

// Versions gives the versions that Handle serves of an API, if it serves it.
func Versions(key int16) (lowest, highest int16, ok bool) { return 0, 0, false }

// Handle applies a request whose key and version are within Versions. JoinGroup
// and SyncGroup may be parked and answered by a later step. TxnOffsetCommit
// fences the member and stages the offsets under the producer id; checking the
// producer is up to the caller, as is EndTransaction.
func (c *Coordinator) Handle(now time.Time, r Request) Output { return Output{} }

// Advance fires the timers that are due.
func (c *Coordinator) Advance(now time.Time) Output { return Output{} }

// NextDeadline says when Advance should next be called. It may be early, never late.
func (c *Coordinator) NextDeadline() (time.Time, bool) { return time.Time{}, false }

// Topic is what the coordinator must know of a topic.
type Topic struct {
	Name       string
	ID         [16]byte
	Partitions int32
}

// SetTopic creates or grows a topic. A new id under a known name deletes the old topic first.
func (c *Coordinator) SetTopic(now time.Time, t Topic) Output { return Output{} }

// DeleteTopic deletes a topic, if there is one, and every group's offsets in it.
func (c *Coordinator) DeleteTopic(now time.Time, name string) Output { return Output{} }

// NodeFor names the node that coordinates a group, which need not exist.
func (c *Coordinator) NodeFor(group string) int32 { return 0 }

// MoveGroup hands a group to a node, which may be the one that has it. Parked
// requests get NOT_COORDINATOR, and what was not durable is lost. The node
// answers COORDINATOR_LOAD_IN_PROGRESS until loading has passed.
func (c *Coordinator) MoveGroup(now time.Time, group string, to int32, loading time.Duration) (Output, error) {
	return Output{}, nil
}

// FailOver does MoveGroup for all that one node coordinates, future groups
// included. With from equal to to, it is a restart.
func (c *Coordinator) FailOver(now time.Time, from, to int32, loading time.Duration) (Output, error) {
	return Output{}, nil
}

// ExpireMember removes a member as if its session had just timed out.
// Here and below, the Output counts even when there is an error.
func (c *Coordinator) ExpireMember(now time.Time, group, member string) (Output, error) {
	return Output{}, nil
}

// FenceMember makes a member's next request fail. A KIP-848 member gets
// FENCED_MEMBER_EPOCH until it rejoins. A static classic member gets
// FENCED_INSTANCE_ID, as if a twin had taken its place and gone silent. Any
// other is removed and gets UNKNOWN_MEMBER_ID.
func (c *Coordinator) FenceMember(now time.Time, group, member string) (Output, error) {
	return Output{}, nil
}

// ForceRebalance makes a classic group rejoin. In a KIP-848 group it raises the
// epoch and passes each member's target to the next with the same subscription.
func (c *Coordinator) ForceRebalance(now time.Time, group string) (Output, error) {
	return Output{}, nil
}

// EndTransaction commits or discards what a producer staged, in every group.
func (c *Coordinator) EndTransaction(now time.Time, producerID int64, commit bool) Output {
	return Output{}
}

// SeedOffset stores a committed offset whoever is in the group, and creates
// the group if need be. The partition must exist.
func (c *Coordinator) SeedOffset(now time.Time, group string, at TopicPartition, offset int64) (Output, error) {
	return Output{}, nil
}

// GroupConfig is one per-group setting (config resource type GROUP).
type GroupConfig struct {
	Name       string
	Value      string
	Overridden bool // false when Value is the broker's
}

// GroupConfigs lists a group's settings by name. The group need not exist.
func (c *Coordinator) GroupConfigs(group string) []GroupConfig { return nil }

// AlterGroupConfigs sets overrides, or with a nil value removes them, all or
// none. Kafka answers an error here with INVALID_CONFIG.
func (c *Coordinator) AlterGroupConfigs(group string, changes map[string]*string, validateOnly bool) error {
	return nil
}

// ConfiguredGroups lists the groups that have overrides, sorted.
func (c *Coordinator) ConfiguredGroups() []string { return nil }

// Summary is the state of a group at a glance.
type Summary struct {
	Type       GroupType
	State      State // Dead if there is no such group
	Generation int32 // or group epoch
	Members    int
	// Settled means Stable with nothing in store: every member has been sent
	// its assignment, and no topic change, regex, fence or load is waiting.
	Settled bool
}

// Member is a snapshot of one member.
type Member struct {
	ID, InstanceID       string
	ClientID, ClientHost string
	Type                 GroupType // the protocol that the member speaks
	Epoch                int32     // or the generation
	Topics               []string  // nil if a classic subscription cannot be read
	Assigned             []TopicPartition
	Revoking             []TopicPartition // KIP-848 only
	Target               []TopicPartition // KIP-848 only
	// Awaited says what the group needs from this member: "JoinGroup",
	// "SyncGroup", "revocation", "heartbeat", or "" for nothing.
	Awaited string
}

// Offset is a committed offset.
type Offset struct {
	Offset      int64
	LeaderEpoch int32
	Metadata    string
}

// Groups lists the groups of all nodes, sorted.
func (c *Coordinator) Groups() []string { return nil }

// Summary describes a group in constant time.
func (c *Coordinator) Summary(group string) Summary { return Summary{State: Dead} }

// Members lists a group's members.
func (c *Coordinator) Members(group string) []Member { return nil }

// Committed returns one committed offset, in constant time.
func (c *Coordinator) Committed(group string, at TopicPartition) (Offset, bool) {
	return Offset{}, false
}

// Offsets returns a copy of a group's committed offsets.
func (c *Coordinator) Offsets(group string) map[TopicPartition]Offset { return nil }
