// Package coordinator is Kafka's group coordinator as a state machine: classic
// and KIP-848 groups, migration between them, and committed offsets, for every
// node of a cluster.
//
// It has no goroutine, clock or socket. Requests and the time go in; replies,
// durable records and events come out; and the same seed and inputs give the
// same outputs. It is as lenient as Kafka: it stores overlapping classic
// assignments, and commits for partitions that the member does not own.
package coordinator

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator/internal/roster"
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
type Coordinator struct {
	clock
	settings Settings
	random   *rand.PCG
	out      Output

	topics    topics
	groups    roster.Roster[string, *group]
	overrides map[string]groupOverrides

	place func(group string) int32
	homes []*shard // by the node that place names
	moved roster.Roster[string, *shard]

	transactions map[int64][]*group // by producer id
	writes       uint64             // orders offset commits
	sweep        timer

	// Scratch space, so that the common requests allocate only their replies.
	commits    []commit
	kept, lost []grant
}

// New returns a coordinator with no groups and no topics.
func New(config Config) *Coordinator {
	c := &Coordinator{
		settings:     config.Settings.orDefault(),
		random:       rand.NewPCG(config.Seed, 0),
		topics:       topics{byID: map[[16]byte]*topic{}},
		overrides:    map[string]groupOverrides{},
		transactions: map[int64][]*group{},
		place:        config.Place,
	}
	for node := range int32(max(config.Brokers, 1)) {
		c.homes = append(c.homes, &shard{node: node})
	}
	if c.place == nil {
		c.place = c.placeByHash
	}
	c.sweep.fire = c.expireOffsets
	return c
}

// versions are the lowest and the highest that Kafka 4.4 serves.
var versions = map[kmsg.Key][2]int16{
	kmsg.OffsetCommit: {2, 10}, kmsg.OffsetFetch: {1, 10}, kmsg.OffsetDelete: {0, 0}, kmsg.TxnOffsetCommit: {0, 6},
	kmsg.JoinGroup: {0, 9}, kmsg.SyncGroup: {0, 5}, kmsg.Heartbeat: {0, 4}, kmsg.LeaveGroup: {0, 5},
	kmsg.DescribeGroups: {0, 6}, kmsg.ListGroups: {0, 5}, kmsg.DeleteGroups: {0, 3},
	kmsg.ConsumerGroupHeartbeat: {0, 1}, kmsg.ConsumerGroupDescribe: {0, 1},
}

// Versions gives the versions that Handle serves of an API, if it serves it.
func Versions(key int16) (lowest, highest int16, ok bool) {
	span, ok := versions[kmsg.Key(key)]
	return span[0], span[1], ok
}

// Handle applies a request whose key and version are within Versions; any other
// key is never answered. JoinGroup and SyncGroup may be parked and answered by
// a later step. TxnOffsetCommit fences the member and stages the offsets under
// the producer id; checking the producer is up to the caller, as is EndTransaction.
func (c *Coordinator) Handle(now time.Time, r Request) Output {
	c.begin(now)
	switch body := r.Body.(type) {
	case *kmsg.JoinGroupRequest:
		c.joinGroup(&r, body)
	case *kmsg.SyncGroupRequest:
		c.syncGroup(&r, body)
	case *kmsg.HeartbeatRequest:
		c.reply(r.Token, &kmsg.HeartbeatResponse{Version: body.Version, ErrorCode: c.heartbeat(r.Node, body)})
	case *kmsg.LeaveGroupRequest:
		c.reply(r.Token, c.leaveGroup(r.Node, body))
	case *kmsg.ConsumerGroupHeartbeatRequest:
		c.reply(r.Token, c.consumerHeartbeat(&r, body))
	case *kmsg.OffsetCommitRequest:
		c.reply(r.Token, c.offsetCommit(r.Node, body))
	case *kmsg.TxnOffsetCommitRequest:
		c.reply(r.Token, c.txnOffsetCommit(r.Node, body))
	case *kmsg.OffsetFetchRequest:
		c.reply(r.Token, c.offsetFetch(r.Node, body))
	case *kmsg.OffsetDeleteRequest:
		c.reply(r.Token, c.offsetDelete(r.Node, body))
	case *kmsg.ListGroupsRequest:
		c.reply(r.Token, c.listGroups(r.Node, body))
	case *kmsg.DescribeGroupsRequest:
		c.reply(r.Token, c.describeGroups(r.Node, body))
	case *kmsg.ConsumerGroupDescribeRequest:
		c.reply(r.Token, c.consumerGroupDescribe(r.Node, body))
	case *kmsg.DeleteGroupsRequest:
		c.reply(r.Token, c.deleteGroups(r.Node, body))
	default:
		c.reply(r.Token, nil)
	}
	return c.finish()
}

// Advance fires the timers that are due.
func (c *Coordinator) Advance(now time.Time) Output {
	c.begin(now)
	return c.out
}

// NextDeadline says when Advance should next be called. It may be early, never late.
func (c *Coordinator) NextDeadline() (time.Time, bool) {
	if len(c.timers) == 0 {
		return time.Time{}, false
	}
	return c.origin.Add(c.timers[0].queuedFor), true
}

func (c *Coordinator) begin(now time.Time) {
	clear(c.out.Replies)
	c.out = Output{c.out.Replies[:0], c.out.Records[:0], c.out.Events[:0]}
	c.runUntil(c.elapsed(now))
}

// finish fires the timers that the step set for no time at all.
func (c *Coordinator) finish() Output {
	c.runUntil(c.now)
	return c.out
}

func (c *Coordinator) reply(token Token, body kmsg.Response) {
	c.out.Replies = append(c.out.Replies, Reply{token, body})
}

func (c *Coordinator) newUUID() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, c.random.Uint64()), c.random.Uint64())
}

// newClassicID and newConsumerID make member ids that look like Kafka's.
func (c *Coordinator) newClassicID(prefix string) string {
	u := c.newUUID()
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

func (c *Coordinator) newConsumerID() string {
	return base64.RawURLEncoding.EncodeToString(c.newUUID())
}
