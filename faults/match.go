package faults

import (
	"slices"

	"example.com/fakebroker/history"
)

// Match says which requests a fault hits, and when. Empty fields match anything.
type Match struct {
	// Client is an endpoint's name or, on the shared listener, a client id.
	Client string        `json:"client,omitempty"`
	APIs   []history.API `json:"apis,omitempty"`
	// Step picks requests by their meaning, whichever protocol a client speaks.
	Step Step `json:"step,omitempty"`
	// Group matches only requests that name the group. A Fetch names none.
	Group     string `json:"group,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	// Func is given the exchange so far. It must not block or call the broker.
	Func func(*history.Event) bool `json:"-"`

	// When keeps the fault asleep until an event happens.
	When *Trigger `json:"when,omitempty"`
	// Nth skips the matches before the nth, and hits once unless Times is set.
	Nth int `json:"nth,omitzero"`
	// Times limits the hits. Zero means no limit for an effect on requests, and
	// once for an effect on the cluster.
	Times int `json:"times,omitzero"`
	// Probability is the chance of each hit, drawn from the broker's seed. Zero
	// means always.
	Probability float64 `json:"probability,omitzero"`
}

// Trigger waits for the nth event of a kind.
type Trigger struct {
	Step   Step   `json:"step"`
	Client string `json:"client,omitempty"`
	Group  string `json:"group,omitempty"`
	// Nth counts from 1, which is the default.
	Nth int `json:"nth,omitzero"`
}

// Matches reports whether an event is of the kind that the trigger counts.
func (t Trigger) Matches(e *history.Event) bool {
	return isOrAny(t.Client, e.Client) && isOrAny(t.Group, e.Group) && t.Step.describes(e)
}

func isOrAny(want, got string) bool { return want == "" || want == got }

// matches leaves the client and the group to the set's index.
func (m *Match) matches(e *history.Event, implied history.Partitions) bool {
	return (len(m.APIs) == 0 || slices.Contains(m.APIs, e.Exchange.API)) &&
		(m.Step == "" || m.Step.describes(e)) &&
		(m.Topic == "" || m.concerns(e.Exchange) || m.coversAny(implied)) &&
		(m.Func == nil || m.Func(e))
}

// Covers reports whether a partition is within the match's topic and partition.
func (m *Match) Covers(p history.Partition) bool {
	return isOrAny(m.Topic, p.Topic) && (m.Partition == nil || *m.Partition == p.Index)
}

func (m *Match) coversAny(partitions history.Partitions) bool {
	for p := range partitions.All() {
		if m.Covers(p) {
			return true
		}
	}
	return false
}

// concerns reports whether an exchange is about the match's topic and partition.
func (m *Match) concerns(x *history.Exchange) bool {
	covered := func(p history.PartitionData) bool { return m.Covers(p.Partition) }
	request := &x.Request
	switch {
	case x.API == history.APIMetadata:
		return request.Topics == nil || slices.Contains(request.Topics, m.Topic)
	case x.Reply != nil && (slices.ContainsFunc(x.Reply.Partitions, covered) || m.coversAny(x.Reply.Assigned)):
		return true
	case x.API == history.APIOffsetFetch && len(request.Partitions) == 0:
		return x.Reply == nil
	case request.Join != nil && m.Partition == nil && subscribes(request.Join, m.Topic):
		return true
	}
	return slices.ContainsFunc(request.Partitions, covered) || m.coversAny(request.Owned)
}

func subscribes(join *history.Join, topic string) bool {
	return slices.Contains(join.Topics, topic) ||
		slices.ContainsFunc(join.Protocols, func(p history.Protocol) bool { return slices.Contains(p.Topics, topic) })
}
