package scenario

import (
	"context"
	"errors"
	"net"
	"time"

	"example.com/fakebroker/history"
)

// Consumer is the thing under test. [Func] adapts a Go function, [Command] a
// child process, and [Builtin] is a correct one.
type Consumer interface {
	// Run is one instance's life, and is called for many instances at once. It
	// starts consuming from env.Addrs. When ctx ends it stops: it shuts down
	// cleanly, and returns. When env.Killed() is closed as well, it has crashed:
	// it is already cut off from the cluster, so it may leave in any way it likes.
	// To return before ctx ends is to exit by itself.
	Run(ctx context.Context, env *Env) error
}

// Func is a [Consumer] that runs in the test's own process.
type Func func(ctx context.Context, env *Env) error

// Run calls f.
func (f Func) Run(ctx context.Context, env *Env) error { return f(ctx, env) }

// ErrUnsupported is what a [Consumer] returns, before it connects, when it
// lacks a feature that its [Env] asks for. [Runner.Run] then returns it too.
var ErrUnsupported = errors.New("the consumer does not support this")

// Env is what one instance of a consumer is given: where to connect, what to
// read, and short timings, which keep a test quick. Only the addresses, the
// group and the topics must be followed.
type Env struct {
	// Name is the client's name in the scenario.
	Name string
	// Addrs are this instance's own bootstrap addresses.
	Addrs []string
	Group string
	// Topics is the subscription, and Topic the first of them. With a Pattern,
	// which a topic's whole name must match, both are empty.
	Topics  []string
	Topic   string
	Pattern string

	Protocol Protocol
	// Assignors are those to offer, best first, under Kafka's names.
	Assignors []string
	// InstanceID is empty for a dynamic member.
	InstanceID string

	SessionTimeout, Heartbeat, RebalanceTimeout time.Duration
	MetadataRefresh, CommitInterval             time.Duration
	FetchWait, RequestTimeout                   time.Duration

	// Client holds all of the client's settings, with defaults filled in.
	Client Client

	instance *instance
}

func newEnv(c Client, in *instance) *Env {
	env := &Env{
		Name: c.Name, Addrs: in.endpoint.Addrs(), Group: c.Group, Topics: c.Topics, Pattern: c.Pattern,
		Protocol: c.Protocol, Assignors: c.Assignor, InstanceID: c.InstanceID,
		SessionTimeout: time.Duration(c.SessionTimeout), Heartbeat: time.Duration(c.Heartbeat),
		RebalanceTimeout: time.Duration(c.RebalanceTimeout), MetadataRefresh: time.Duration(c.MetadataRefresh),
		CommitInterval: time.Duration(c.CommitInterval), FetchWait: time.Duration(c.FetchWait),
		RequestTimeout: time.Duration(c.RequestTimeout), Client: c, instance: in,
	}
	if len(c.Topics) > 0 {
		env.Topic = c.Topics[0]
	}
	return env
}

// Dial connects to the cluster. In virtual time it is the only way to.
func (e *Env) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return e.instance.endpoint.DialContext(ctx, network, address)
}

// Killed is closed when the instance crashes, or takes too long to stop.
func (e *Env) Killed() <-chan struct{} { return e.instance.killed }

// Processed reports that the application has handled a record, which lets the
// checks see records that were committed and never handled. Call it from the
// handler, for every record or for none.
//
// It also stands in for the handler's work: it first takes the client's time
// per record, and waits while a step blocks the client. A record that a crash
// overtakes meanwhile was not handled.
func (e *Env) Processed(topic string, partition int32, offset int64) {
	e.instance.work()
	e.instance.processed(history.Partition{Topic: topic, Index: partition}, offset)
}

// Assigned reports that the application was given these partitions.
func (e *Env) Assigned(partitions map[string][]int32) {
	e.reportPartitions(history.Assigned, partitions)
}

// Revoked reports that the application has given up, or lost, these partitions.
func (e *Env) Revoked(partitions map[string][]int32) { e.reportPartitions(history.Revoked, partitions) }

func (e *Env) reportPartitions(kind history.ActKind, byTopic map[string][]int32) {
	if partitions := partitionsOf(byTopic); len(partitions) > 0 {
		e.Report(history.Act{Kind: kind, Partitions: partitions})
	}
}

// Report records anything else that the wire cannot show, such as a seek or a
// pause. Reports from an instance that has crashed are dropped.
func (e *Env) Report(act history.Act) { e.instance.report(act) }

// OnResubscribe offers to change topics in place, through change. Without it a
// resubscribe step restarts the instance.
func (e *Env) OnResubscribe(change func(topics []string)) { e.instance.resubscribe.Store(&change) }
