package scenario

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
)

// Step is one thing that happens. Set exactly one field, and With if it applies.
// Functions such as [Start] and [Inject] build the usual ones.
type Step struct {
	// Start starts clients together, and waits until each has reached the cluster.
	Start []string `json:"start,omitempty" ref:"client"`
	// Stop shuts clients down cleanly, and waits until they have ended.
	Stop []string `json:"stop,omitempty" ref:"client"`
	// Crash kills clients, with no goodbye on the wire.
	Crash []string `json:"crash,omitempty" ref:"client"`
	// Restart stops clients and starts them again.
	Restart []string `json:"restart,omitempty" ref:"client"`
	// With goes beside Start or Restart, and changes those clients' settings from then on.
	With *Client `json:"with,omitempty"`
	// Resubscribe changes a running client's subscription: in place if it can,
	// or else by restarting it.
	Resubscribe *Subscription `json:"resubscribe,omitempty"`
	// Block stops in-process applications in their handlers, so that they poll
	// no more. A child process has its polling held at the broker.
	Block []string `json:"block,omitempty" ref:"client"`
	// Unblock lets blocked applications go on.
	Unblock []string `json:"unblock,omitempty" ref:"client"`

	// Produce writes records, at once or at a steady rate.
	Produce *Production `json:"produce,omitempty"`
	// SetOffsets commits offsets as an administrator does. Kafka refuses that
	// while the group has members.
	SetOffsets *Offsets `json:"set_offsets,omitempty"`

	// Inject adds a fault.
	Inject *faults.Fault `json:"inject,omitempty"`
	// Release names a fault, and lets go of the requests that it holds now.
	Release string `json:"release,omitempty"`
	// Remove names a fault, and ends it.
	Remove string `json:"remove,omitempty"`

	// Wait lets time pass.
	Wait Duration `json:"wait,omitzero"`
	// Await waits for something to happen.
	Await *Condition `json:"await,omitempty"`
	// Do runs the test's own code. It cannot be saved in a file.
	Do func(context.Context, *fakebroker.Cluster) error `json:"-"`
}

// Subscription is what a client reads from now on.
type Subscription struct {
	// Client is the one that resubscribes.
	Client string `json:"client" ref:"client"`
	// Topics is its new subscription.
	Topics []string `json:"topics,omitempty" ref:"topic"`
	// Pattern is its new subscription, in place of Topics.
	Pattern string `json:"pattern,omitempty" ref:"pattern"`
}

// Production is records to write. Set one of Count, Records and Rate.
type Production struct {
	// Topic defaults to the scenario's first.
	Topic string `json:"topic,omitempty" ref:"topic"`
	// Partition takes every record. By default a record goes where its key
	// hashes to, and those without a key go to each partition in turn.
	Partition *int32 `json:"partition,omitempty"`
	// Count is how many records to make up; see [Topic] and [Runner.Payload].
	Count int `json:"count,omitzero" short:"true"`
	// Records are written as they stand.
	Records []Record `json:"records,omitempty"`
	// Rate makes up this many records a second, in the background, until the
	// last step or the topic's next rate. A rate of 0 ends it.
	Rate *float64 `json:"rate,omitempty"`
}

// Record is one record of the user's own.
type Record struct {
	// Key decides the record's partition.
	Key Payload `json:"key,omitempty"`
	// Value is the record's contents.
	Value Payload `json:"value,omitempty" short:"true"`
	// Headers are written in the order of their names.
	Headers map[string]Payload `json:"headers,omitempty"`
}

// Payload is any bytes. A file holds them as text, or as "base64:" and their encoding.
type Payload string

const base64Prefix = "base64:"

// MarshalText implements [encoding.TextMarshaler].
func (p Payload) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), base64Prefix) {
		return []byte(p), nil
	}
	return base64.StdEncoding.AppendEncode([]byte(base64Prefix), []byte(p)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Payload) UnmarshalText(text []byte) (err error) {
	if encoded, ok := strings.CutPrefix(string(text), base64Prefix); ok {
		text, err = base64.StdEncoding.DecodeString(encoded)
	}
	*p = Payload(text)
	return err
}

// Offsets are a group's committed offsets for one topic.
type Offsets struct {
	// Group defaults to the scenario's.
	Group string `json:"group,omitempty" ref:"group"`
	// Topic defaults to the scenario's first.
	Topic string `json:"topic,omitempty" ref:"topic"`
	// To holds an offset for partition 0, for partition 1, and so on.
	To []int64 `json:"to"`
}

// Condition is what an await step waits for. Set one of Until, Hit, Step and Processed.
//
// If the wait times out, the steps after it are skipped. The quiet period and
// the checks still follow, so a violation that caused it is what gets reported.
type Condition struct {
	// Until is a state of the group.
	Until State `json:"until,omitempty" short:"true"`
	// Hit names a fault that must have fired.
	Hit string `json:"hit,omitempty"`
	// Step is a point in the protocol, passed since the step before this one began.
	Step faults.Step `json:"step,omitempty"`
	// Processed is how many records applications must have reported in all.
	Processed int `json:"processed,omitzero"`

	// Client narrows Step or Processed to one client.
	Client string `json:"client,omitempty" ref:"client"`
	// Group narrows Until or Step to one group.
	Group string `json:"group,omitempty" ref:"group"`
	// Members makes "stable" mean this many members, whichever clients run.
	Members *int `json:"members,omitempty"`
	// Nth is how many hits or steps to wait for. The default is one.
	Nth int `json:"nth,omitzero"`
	// Timeout defaults to 20s and twice the session and rebalance timeouts.
	Timeout Duration `json:"timeout,omitzero"`
	// Optional goes on to the next step when the wait times out.
	Optional bool `json:"optional,omitzero"`
}

// State is a state of a group.
type State string

// The states to wait for.
const (
	// Stable: the running clients, and no others, are members with their assignments.
	Stable State = "stable"
	// Drained: the group has committed the end of every partition that it subscribes to.
	Drained State = "drained"
)

// Choices returns every state.
func (State) Choices() []string { return []string{"stable", "drained"} }

// Start returns a step that starts clients.
func Start(clients ...string) Step { return Step{Start: clients} }

// Stop returns a step that shuts clients down cleanly.
func Stop(clients ...string) Step { return Step{Stop: clients} }

// Crash returns a step that kills clients.
func Crash(clients ...string) Step { return Step{Crash: clients} }

// Restart returns a step that stops clients and starts them again.
func Restart(clients ...string) Step { return Step{Restart: clients} }

// Resubscribe returns a step that changes a client's topics.
func Resubscribe(client string, topics ...string) Step {
	return Step{Resubscribe: &Subscription{Client: client, Topics: topics}}
}

// Block returns a step that keeps applications from polling.
func Block(clients ...string) Step { return Step{Block: clients} }

// Unblock returns a step that lets blocked applications go on.
func Unblock(clients ...string) Step { return Step{Unblock: clients} }

// Produce returns a step that writes n made-up records.
func Produce(topic string, n int) Step { return Step{Produce: &Production{Topic: topic, Count: n}} }

// ProduceRecords returns a step that writes the given records.
func ProduceRecords(topic string, records ...Record) Step {
	return Step{Produce: &Production{Topic: topic, Records: records}}
}

// ProduceSteadily returns a step that writes made-up records in the background.
func ProduceSteadily(topic string, perSecond float64) Step {
	return Step{Produce: &Production{Topic: topic, Rate: &perSecond}}
}

// Inject returns a step that adds a fault.
func Inject(f faults.Fault) Step { return Step{Inject: &f} }

// Release returns a step that lets go of what the named fault holds.
func Release(fault string) Step { return Step{Release: fault} }

// Remove returns a step that ends the named fault.
func Remove(fault string) Step { return Step{Remove: fault} }

// Wait returns a step that lets time pass.
func Wait(d time.Duration) Step { return Step{Wait: Duration(d)} }

// Await returns a step that waits until the group is [Stable] or [Drained].
func Await(state State) Step { return Step{Await: &Condition{Until: state}} }

// AwaitHit returns a step that waits until the named fault has fired.
func AwaitHit(fault string) Step { return Step{Await: &Condition{Hit: fault}} }

// AwaitStep returns a step that waits until a client, or any if it is empty,
// passes a point in the protocol.
func AwaitStep(client string, step faults.Step) Step {
	return Step{Await: &Condition{Client: client, Step: step}}
}

// String returns the step in one line.
func (s Step) String() string {
	if s.Inject != nil && s.Inject.Name != "" {
		return fmt.Sprintf("inject %s: %s", s.Inject.Name, s.Inject)
	}
	return brief(s)
}

// clients returns those that the step starts, stops or blocks.
func (s *Step) clients() *[]string {
	for _, list := range []*[]string{&s.Start, &s.Stop, &s.Crash, &s.Restart, &s.Block, &s.Unblock} {
		if len(*list) > 0 {
			return list
		}
	}
	return new([]string)
}
