package scenario

import (
	"cmp"
	"slices"
	"time"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/history"
)

// All stands for every client in a list of names.
const All = "all"

// Client is one instance of a consumer. The consumer under test is handed these
// settings in its [Env] and may ignore any; the built-in one follows them all.
type Client struct {
	// Name is how steps, faults and reports refer to the client.
	Name string `json:"name,omitempty" short:"true"`
	// Builtin has the built-in consumer play this client, as a peer of the
	// consumer under test.
	Builtin bool `json:"builtin,omitzero"`
	// Group is the consumer group, "group" by default.
	Group string `json:"group,omitempty" ref:"group"`
	// Topics is the subscription. It defaults to the scenario's first topic.
	Topics []string `json:"topics,omitempty" ref:"topic"`
	// Pattern subscribes to the topics whose whole name matches, in place of Topics.
	Pattern string `json:"pattern,omitempty" ref:"pattern"`
	// Protocol defaults to the assignor's, or else to cooperative.
	Protocol Protocol `json:"protocol,omitempty"`
	// Assignor lists those offered, best first: range, roundrobin, sticky or
	// cooperative-sticky; with the consumer protocol, uniform or range.
	Assignor []string `json:"assignor,omitempty"`
	// Static makes the client a static member, with its name as the instance id.
	Static bool `json:"static,omitzero"`
	// InstanceID makes the client a static member with this id.
	InstanceID string `json:"instance_id,omitempty"`
	// Reset is where to start without a committed offset. The default is earliest.
	Reset Reset `json:"reset,omitempty"`
	// Promises add to the scenario's, for this client.
	Promises history.Promises `json:"promises,omitzero"`

	// SessionTimeout is 2s, or 45s in the kafka profile.
	SessionTimeout Duration `json:"session_timeout,omitzero"`
	// Heartbeat is 100ms, or 3s in the kafka profile; at most a third of the session.
	Heartbeat Duration `json:"heartbeat,omitzero"`
	// RebalanceTimeout is MaxPollInterval if set, else 5s, or 5m in the kafka profile.
	RebalanceTimeout Duration `json:"rebalance_timeout,omitzero"`
	// MetadataRefresh is 500ms, or 5m in the kafka profile.
	MetadataRefresh Duration `json:"metadata_refresh,omitzero"`
	// CommitInterval is 100ms, or 5s in the kafka profile.
	CommitInterval Duration `json:"commit_interval,omitzero"`
	// FetchWait is 100ms, or 500ms in the kafka profile.
	FetchWait Duration `json:"fetch_wait,omitzero"`
	// RequestTimeout is 2s, or 30s in the kafka profile.
	RequestTimeout Duration `json:"request_timeout,omitzero"`
	// TimePerRecord is how long an in-process handler takes; see [Env.Processed].
	TimePerRecord Duration `json:"time_per_record,omitzero"`
	// MaxTimePerRecord spreads that time evenly from TimePerRecord up to this.
	MaxTimePerRecord Duration `json:"max_time_per_record,omitzero"`

	// Commit is when the built-in consumer commits. The default is auto.
	Commit CommitStyle `json:"commit,omitempty"`
	// RecordsPerPoll limits the built-in consumer's batches. The default is 500.
	RecordsPerPoll int `json:"records_per_poll,omitzero"`
	// MaxPollInterval gives the built-in consumer a poll timer, as Java's has:
	// when a batch takes longer it leaves the group, and rejoins at its next poll.
	MaxPollInterval Duration `json:"max_poll_interval,omitzero"`
	// ReadCommitted hides aborted records from the built-in consumer.
	ReadCommitted bool `json:"read_committed,omitzero"`
	// Workers is how many records the built-in consumer handles at once.
	Workers int `json:"workers,omitzero"`
	// CommitHighest has it commit the highest offset that a worker has finished,
	// which is a bug, rather than the finished prefix.
	CommitHighest bool `json:"commit_highest,omitzero"`
	// FailOn is a regular expression: its handler fails on values that contain a match.
	FailOn string `json:"fail_on,omitempty"`
	// Tries is how often it tries a failing record before it moves on. Zero
	// means for ever.
	Tries int `json:"tries,omitzero"`
	// DeadLetter is the topic for records that it gives up on. Without one they are lost.
	DeadLetter string `json:"dead_letter,omitempty" ref:"topic"`
	// Output is a topic to which it copies each record that it handles.
	Output string `json:"output,omitempty" ref:"topic"`
}

// Protocol is how a group rebalances.
type Protocol string

// The protocols.
const (
	Eager       Protocol = "eager"
	Cooperative Protocol = "cooperative"
	// KIP848 is Kafka's group.protocol=consumer.
	KIP848 Protocol = "consumer"
)

// Choices returns every protocol.
func (Protocol) Choices() []string { return []string{"eager", "cooperative", "consumer"} }

// Reset is Kafka's auto.offset.reset.
type Reset string

// The reset policies.
const (
	Earliest Reset = "earliest"
	Latest   Reset = "latest"
)

// Choices returns every reset policy.
func (Reset) Choices() []string { return []string{"earliest", "latest"} }

// CommitStyle is when the built-in consumer commits.
type CommitStyle string

// The commit styles.
const (
	// CommitAuto commits what has been processed, on a timer and on giving up a partition.
	CommitAuto CommitStyle = "auto"
	// CommitAutoOnDelivery commits what has been polled, processed or not, on a timer.
	CommitAutoOnDelivery CommitStyle = "auto-on-delivery"
	// CommitSync commits after each batch, and waits for the answer.
	CommitSync CommitStyle = "sync"
	// CommitAsync commits after each batch without waiting.
	CommitAsync CommitStyle = "async"
	// CommitAsyncThenSync adds a last, awaited commit on giving up a partition.
	CommitAsyncThenSync CommitStyle = "async-then-sync"
	// CommitBeforeProcessing commits each batch first: at most once.
	CommitBeforeProcessing CommitStyle = "before-processing"
	// CommitInTransaction commits each batch together with its copies in [Client.Output].
	CommitInTransaction CommitStyle = "transaction"
)

// Choices returns every commit style.
func (CommitStyle) Choices() []string {
	return []string{"auto", "auto-on-delivery", "sync", "async", "async-then-sync", "before-processing", "transaction"}
}

// assignors are those of each protocol, its default first.
var assignors = map[Protocol][]string{
	Eager:       {"range", "roundrobin", "sticky"},
	Cooperative: {"cooperative-sticky"},
	KIP848:      {"uniform", "range"},
}

var (
	testTimings = Client{
		SessionTimeout: Duration(2 * time.Second), Heartbeat: Duration(100 * time.Millisecond),
		RebalanceTimeout: Duration(5 * time.Second), MetadataRefresh: Duration(500 * time.Millisecond),
		CommitInterval: Duration(100 * time.Millisecond), FetchWait: Duration(100 * time.Millisecond),
		RequestTimeout: Duration(2 * time.Second),
	}
	kafkaTimings = Client{
		SessionTimeout: Duration(45 * time.Second), Heartbeat: Duration(3 * time.Second),
		RebalanceTimeout: Duration(5 * time.Minute), MetadataRefresh: Duration(5 * time.Minute),
		CommitInterval: Duration(5 * time.Second), FetchWait: Duration(500 * time.Millisecond),
		RequestTimeout: Duration(30 * time.Second),
	}
)

// over returns c with its unset fields taken from base.
func (c Client) over(base Client) Client {
	// These go together: to state one is to drop what base says of the other.
	if c.Topics != nil || c.Pattern != "" {
		base.Topics, base.Pattern = nil, ""
	}
	if c.Protocol != "" && c.Protocol != base.Protocol {
		base.Assignor = nil
	}
	if c.Assignor != nil && !base.Protocol.offers(c.Assignor) {
		base.Protocol = ""
	}
	c.Promises = filled(c.Promises, base.Promises)
	return filled(c, base)
}

// offers reports whether a member of this protocol can offer these assignors. A
// classic member is cooperative only if all of its assignors are.
func (p Protocol) offers(names []string) bool {
	own := 0
	for _, name := range names {
		switch {
		case p.has(name):
			own++
		case p != Eager || !Cooperative.has(name):
			return false
		}
	}
	return own > 0 && (p != KIP848 || own == 1)
}

func (p Protocol) has(assignor string) bool { return slices.Contains(assignors[p], assignor) }

// resolve fills in everything that c leaves unset.
func (s *Scenario) resolve(c Client) Client {
	c = c.over(s.Defaults)
	usual := testTimings
	if s.Profile == coordinator.ProfileKafka {
		usual = kafkaTimings
	}
	usual.RebalanceTimeout = cmp.Or(c.MaxPollInterval, usual.RebalanceTimeout)
	usual.Heartbeat = min(usual.Heartbeat, cmp.Or(c.SessionTimeout, usual.SessionTimeout)/3)
	usual.Group, usual.Reset, usual.Commit, usual.RecordsPerPoll = DefaultGroup, Earliest, CommitAuto, 500
	if c = filled(c, usual); c.Topics == nil && c.Pattern == "" {
		c.Topics = []string{s.Topics[0].Name}
	}
	for _, p := range []Protocol{Eager, KIP848} {
		if c.Protocol == "" && p.offers(c.Assignor) {
			c.Protocol = p
		}
	}
	if c.Protocol = cmp.Or(c.Protocol, Cooperative); len(c.Assignor) == 0 {
		c.Assignor = assignors[c.Protocol][:1:1]
	}
	if c.Static {
		c.InstanceID = cmp.Or(c.InstanceID, c.Name)
	}
	return c
}
