package history

import "time"

// Coordinator is something that the group coordinator did, and why. These
// events add causes and show removals; ownership and offsets are always
// derived from the exchanges. [Event.Client] is the member's client, if known.
type Coordinator struct {
	Kind     CoordinatorKind `json:"kind"`
	Member   string          `json:"member,omitempty"`
	Instance string          `json:"instance,omitempty"`
	// Generation is the group's generation or epoch after the event.
	Generation int32 `json:"generation,omitzero"`
	// Cause is why a rebalance started, a member was removed or offsets went.
	Cause Cause `json:"cause,omitempty"`
	// Previous is the member id that a static member replaced.
	Previous string `json:"previous,omitempty"`
	// Type ("classic" or "consumer") and State are the group's after the event.
	Type  string `json:"type,omitempty"`
	State string `json:"state,omitempty"`
	// Members are those that a loaded group came back with.
	Members []Member `json:"members,omitempty"`
	// Partitions are those whose offsets were removed.
	Partitions Partitions `json:"partitions,omitempty"`
	// Txn is the transaction whose offsets were discarded.
	Txn *Txn `json:"txn,omitempty"`
}

// CoordinatorKind tells [Coordinator] events apart.
type CoordinatorKind string

// What a coordinator does.
const (
	// RebalanceStarted: a classic group began to wait for its members, or a
	// KIP-848 group's epoch rose.
	RebalanceStarted CoordinatorKind = "rebalance-started"
	// RoundCompleted: a classic leader's assignment was stored, or every member
	// of a KIP-848 group reached the group's epoch.
	RoundCompleted CoordinatorKind = "round-completed"
	MemberAdded    CoordinatorKind = "member-added"
	MemberRemoved  CoordinatorKind = "member-removed"
	MemberReplaced CoordinatorKind = "member-replaced"
	StateChanged   CoordinatorKind = "state-changed"
	GroupMigrated  CoordinatorKind = "group-migrated"
	// GroupUnloaded and GroupLoaded enclose a move or a failover.
	GroupUnloaded  CoordinatorKind = "group-unloaded"
	GroupLoaded    CoordinatorKind = "group-loaded"
	GroupDeleted   CoordinatorKind = "group-deleted"
	OffsetsRemoved CoordinatorKind = "offsets-removed"
	// TxnTimedOut: a transaction was aborted with no request to show it.
	TxnTimedOut CoordinatorKind = "txn-timed-out"
)

// Cause is the reason for a [Coordinator] event. Readers must expect others
// than those named here.
type Cause string

// Why rebalances start, members go and offsets are removed.
const (
	CauseJoined   Cause = "member-joined"
	CauseLeft     Cause = "member-left"
	CauseRejoined Cause = "leader-rejoined"
	// CausePollTimeout is a leave by a client whose poll timer fired. Only a
	// round's trigger says so: to the coordinator it is [CauseLeft].
	CausePollTimeout Cause = "poll-timeout"
	// CauseMetadata is a classic rejoin with the same topics but other bytes, as
	// in the second round of a cooperative rebalance.
	CauseMetadata         Cause = "metadata-changed"
	CauseSubscription     Cause = "subscription-changed"
	CauseRegexResolved    Cause = "regex-resolved"
	CauseTopicChanged     Cause = "topic-changed"
	CauseSessionTimeout   Cause = "session-timeout"
	CauseRebalanceTimeout Cause = "rebalance-timeout"
	CauseSyncTimeout      Cause = "sync-timeout"
	CauseGroupFull        Cause = "group-full"
	CauseMigration        Cause = "migration"
	CauseExpired          Cause = "expired"
	CauseDeleted          Cause = "deleted"
	// CauseForced and CauseFenced are the test's doing.
	CauseForced Cause = "forced"
	CauseFenced Cause = "fenced"
)

// TopicChange is a change to a topic or to one of its partitions.
type TopicChange struct {
	Kind TopicChangeKind `json:"kind"`
	Name string          `json:"name"`
	// Incarnation is 1 for the first topic of this name, and rises each time
	// that it is created again.
	Incarnation int32 `json:"incarnation"`
	// Partitions is the topic's count after the change.
	Partitions int32 `json:"partitions,omitzero"`
	// Partition is the one whose leader or log start changed.
	Partition int32 `json:"partition,omitzero"`
	// Leader is the new leader, or -1 for none.
	Leader   int32 `json:"leader,omitzero"`
	LogStart int64 `json:"log_start,omitzero"`
}

// TopicChangeKind tells [TopicChange] events apart.
type TopicChangeKind string

// What happens to topics.
const (
	TopicCreated TopicChangeKind = "created"
	// TopicFound: first seen on an upstream cluster, with unknown contents.
	TopicFound    TopicChangeKind = "found"
	TopicGrown    TopicChangeKind = "grown"
	TopicDeleted  TopicChangeKind = "deleted"
	LeaderChanged TopicChangeKind = "leader-changed"
	LogStartMoved TopicChangeKind = "log-start-moved"
)

// Fault is a step in the life of an injected fault. [Event.Client] and
// [Event.Group] are those that it is aimed at or, for a hit, those that it hit.
type Fault struct {
	Kind FaultKind `json:"kind"`
	Name string    `json:"name"`
	// Effect is the effect's name, such as "delay".
	Effect string `json:"effect,omitempty"`
	// Description is the whole fault in words, given when it is injected.
	Description string `json:"description,omitempty"`
	// Optional is set when a fault is injected that need not fire.
	Optional bool `json:"optional,omitzero"`
	// Exchange is the Seq of the exchange that was hit, if any.
	Exchange int64 `json:"exchange,omitzero"`
	// Lasts is how long a hit goes on disturbing the run beyond its exchange:
	// a loading period, an outage, a stall of the recorder.
	Lasts time.Duration `json:"lasts,omitzero"`
	// UntilEnded marks a hit that goes on disturbing until the fault ends.
	UntilEnded bool `json:"until_ended,omitzero"`
	// Last marks the hit after which the fault can fire no more.
	Last bool `json:"last,omitzero"`
	// Error says why a hit could not take effect.
	Error string `json:"error,omitempty"`
}

// FaultKind tells [Fault] events apart.
type FaultKind string

// The life of a fault.
const (
	FaultInjected FaultKind = "injected"
	FaultHit      FaultKind = "hit"
	// FaultMissed takes back the hit before it: its target did not exist.
	FaultMissed FaultKind = "missed"
	// FaultEnded: removed, or its time was up.
	FaultEnded FaultKind = "ended"
	// RecorderStalled: this process did not run during the Lasts before At.
	RecorderStalled FaultKind = "recorder-stalled"
)
