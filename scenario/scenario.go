// Package scenario tests a consumer by playing stories against it: members
// start, stop and crash, records arrive, faults strike. Each story ends with a
// healed, quiet period, and its history then goes through the checks.
//
// A [Scenario] is data. A [Generator] draws one, a person writes one in Go or in
// YAML (see the package scenariofile), a [Runner] plays it, and [Runner.Shrink]
// cuts it down when it fails. [Check] does all of that in one line:
//
//	scenario.Check(t, func(ctx context.Context, env *scenario.Env) error {
//		return myConsumer(ctx, env.Addrs, env.Group, env.Topics)
//	})
package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// Version is the version of the file format.
const Version = 1

// DefaultGroup is the group of a scenario that names none.
const DefaultGroup = "group"

// Duration is a [time.Duration] that is written as "45s" in files.
type Duration = faults.Duration

// Scenario is a cluster, the clients that may run on it, and what happens to them.
type Scenario struct {
	// Version is that of the file format, 1. A file must state it.
	Version int `json:"version"`
	// Name labels the scenario in reports.
	Name string `json:"name,omitempty"`
	// Description says what the scenario shows, and why a real cluster can do this.
	Description string `json:"description,omitempty"`
	// Tags are free labels by which to pick among scenarios.
	Tags []string `json:"tags,omitempty"`
	// Seed decides member ids, faults that hit by chance, and handler times.
	Seed uint64 `json:"seed,omitzero"`

	// Profile is "test", the default, or "kafka" for Kafka's own timings on the
	// broker and in the clients.
	Profile string `json:"profile,omitempty"`
	// Brokers is the size of the cluster. Zero means one.
	Brokers int `json:"brokers,omitzero"`
	// Settings are broker settings under Kafka's names.
	Settings map[string]string `json:"settings,omitempty"`
	// Topics are all that the scenario mentions. The first is the one that
	// clients read and steps write unless they say otherwise.
	Topics []Topic `json:"topics"`

	// Defaults fill in what a client leaves unset.
	Defaults Client `json:"defaults,omitzero"`
	// Clients are all that the scenario mentions. None runs until it is started.
	Clients []Client `json:"clients"`
	// Promises are what every client says of its behaviour, as for --promise.
	Promises history.Promises `json:"promises,omitzero"`
	// MaxPause is the longest that a rebalance may pause a partition, faults
	// included. Zero derives a bound from the group's timings.
	MaxPause Duration `json:"max_pause,omitzero"`

	// Steps are played in order.
	Steps []Step `json:"steps"`
	// SkipProbe keeps the quiet period from writing one more record to each
	// partition, which is how it tells an idle owner from a stuck one.
	SkipProbe bool `json:"skip_probe,omitzero"`
	// Expect is the outcome that counts as a pass. By default, every check holds.
	Expect Expect `json:"expect,omitzero"`
}

// Topic is a topic, and the records that are made up for it.
type Topic struct {
	// Name is the topic's name.
	Name string `json:"name" short:"true"`
	// Partitions is how many it starts with. Zero means one.
	Partitions int32 `json:"partitions,omitzero"`
	// Absent leaves the topic uncreated, for a fault to create or a client to miss.
	Absent bool `json:"absent,omitzero"`
	// Key is the key of made-up records; {n} stands for the record's number.
	Key Payload `json:"key,omitempty"`
	// Value is the value of made-up records, "{n}" by default.
	Value Payload `json:"value,omitempty"`
}

// Expect is the outcome of a scenario that shows something going wrong.
type Expect struct {
	// Violated names the checks that must be violated.
	Violated []string `json:"violated,omitempty"`
	// MayViolate names checks that may be violated as well. No other may.
	MayViolate []string `json:"may_violate,omitempty"`
	// Hazards names the kinds of hazard that must appear.
	Hazards []string `json:"hazards,omitempty"`
	// NoHazards names the kinds of hazard that must not appear.
	NoHazards []string `json:"no_hazards,omitempty"`
	// MayExit names the clients that may end by themselves, as after a fatal error.
	MayExit []string `json:"may_exit,omitempty" ref:"client"`
}

// String lists the scenario's topics, clients and steps, one a line.
func (s Scenario) String() string {
	var b strings.Builder
	for _, topic := range s.Topics {
		fmt.Fprintf(&b, "topic %s\n", brief(topic))
	}
	if s.Brokers > 1 {
		fmt.Fprintf(&b, "brokers %d\n", s.Brokers)
	}
	for _, c := range s.Clients {
		fmt.Fprintf(&b, "client %s\n", brief(c.over(s.Defaults)))
	}
	for i, step := range s.Steps {
		fmt.Fprintf(&b, "%2d. %s\n", i+1, step)
	}
	return b.String()
}

func (s *Scenario) topic(name string) *Topic {
	name = cmp.Or(name, s.Topics[0].Name)
	return &s.Topics[slices.IndexFunc(s.Topics, func(t Topic) bool { return t.Name == name })]
}

func (s *Scenario) clientNames() []string {
	names := make([]string, len(s.Clients))
	for i, c := range s.Clients {
		names[i] = c.Name
	}
	return names
}

// expand spells out [All].
func (s *Scenario) expand(names []string) []string {
	if slices.Contains(names, All) {
		return s.clientNames()
	}
	return names
}
