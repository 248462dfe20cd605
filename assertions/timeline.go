package assertions

import (
	"time"

	"example.com/fakebroker/history"
)

// Timeline is what a history comes to: who owned what and when. Every list is
// in order of time, or else of name.
type Timeline struct {
	End    time.Duration   `json:"end"`
	Groups []GroupTimeline `json:"groups"`
	Faults []FaultSpan     `json:"faults,omitempty"`
}

// Span is a stretch of a history. One that was still going on when the history
// ended is Open, and runs to that end.
type Span struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to"`
	Open bool          `json:"open,omitzero"`
}

// Length returns how long the span lasted.
func (s Span) Length() time.Duration { return s.To - s.From }

// GroupTimeline is the life of one group.
type GroupTimeline struct {
	Name       string              `json:"name"`
	Partitions []PartitionTimeline `json:"partitions"`
	Members    []MemberTimeline    `json:"members"`
	Rounds     []Round             `json:"rounds"`
	// Pauses are the times in which every partition was paused at once.
	Pauses []Span `json:"pauses,omitempty"`
}

// PartitionTimeline is the life of one partition in one group. A topic that is
// created again has new ones.
type PartitionTimeline struct {
	history.Partition
	Incarnation int32 `json:"incarnation,omitzero"`
	// Owners are the grants: the coordinator's view.
	Owners []Holding `json:"owners,omitempty"`
	// Claims are what clients could believe. During a fault they may overlap.
	Claims  []Holding   `json:"claims,omitempty"`
	Pauses  []Pause     `json:"pauses,omitempty"`
	Commits []Commit    `json:"commits,omitempty"`
	Lag     []LagSample `json:"lag,omitempty"`
}

// Holding is the time for which a member had a partition.
type Holding struct {
	Span
	Client string `json:"client"`
	Member string `json:"member"`
	// Seq is the event that began it.
	Seq int64 `json:"seq"`
}

// Pause is a time in which no owner was fetching a partition.
type Pause struct {
	Span
	// Rebalance is set if it overlaps a round or a change of owner.
	Rebalance bool `json:"rebalance,omitzero"`
	// Moved is set if another client took the partition up.
	Moved bool `json:"moved,omitzero"`
}

// Commit is one attempt to store a partition's offset.
type Commit struct {
	At     time.Duration `json:"at"`
	Seq    int64         `json:"seq"`
	Client string        `json:"client"`
	Offset int64         `json:"offset"`
	// Outcome is "acknowledged", "refused", "undecided" or, in a transaction,
	// "aborted".
	Outcome string `json:"outcome"`
}

// LagSample is a partition's lag from At until the next sample.
type LagSample struct {
	At  time.Duration `json:"at"`
	Lag int64         `json:"lag"`
}

// MemberTimeline is the life of one member id.
type MemberTimeline struct {
	Span
	ID       string `json:"id"`
	Instance string `json:"instance,omitempty"`
	Client   string `json:"client"`
	// Protocol is "eager", "cooperative", "consumer" (KIP-848) or "classic" if
	// the history does not show which of the first two.
	Protocol string `json:"protocol"`
	// Ended is why it stopped being a member.
	Ended  history.Cause `json:"ended,omitempty"`
	States []MemberState `json:"states,omitempty"`
}

// MemberState is a stretch of a member's life.
type MemberState struct {
	Span
	// State is "joining", "syncing", "stable", "revoking" or "away" (a static
	// member that left and keeps its seat).
	State string `json:"state"`
}

// Round is one JoinGroup barrier with its SyncGroup, or one KIP-848 epoch. It
// runs until every member has its assignment, or the next round begins.
type Round struct {
	Span
	Generation int32         `json:"generation"`
	Trigger    history.Cause `json:"trigger,omitempty"`
	// Client is the one behind the trigger, if any.
	Client string `json:"client,omitempty"`
	Seq    int64  `json:"seq"`
}

// FaultSpan is the life of an injected fault.
type FaultSpan struct {
	Span
	Name        string          `json:"name"`
	Effect      string          `json:"effect,omitempty"`
	Description string          `json:"description,omitempty"`
	Client      string          `json:"client,omitempty"`
	Group       string          `json:"group,omitempty"`
	Optional    bool            `json:"optional,omitzero"`
	Hits        []time.Duration `json:"hits,omitempty"`
}

// Wait is the answer to "may the run end now?".
type Wait struct {
	// Done is set if waiting longer would change no verdict: all is settled,
	// read and committed, or else every bound on what is not has run out.
	Done bool `json:"done"`
	// Settled is set if nothing is awaited.
	Settled bool `json:"settled"`
	// Remaining is how much more calm time it takes, at most, until Done. Ask
	// again sooner: a healthy run settles long before.
	Remaining time.Duration `json:"remaining"`
	// Awaiting says what is not settled yet.
	Awaiting string `json:"awaiting,omitempty"`
}
