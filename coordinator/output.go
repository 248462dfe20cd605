package coordinator

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Output is what one step brought about. Its three slices are reused by the
// next step, so the caller must be done with them by then; the responses and
// the slices inside events are the caller's to keep, but not to change in depth:
// byte slices and string pointers may be shared with the coordinator.
type Output struct {
	Replies []Reply  // to this request, to parked ones, or both
	Records []Record // what became durable; Kafka writes these before it replies
	Events  []Event  // in the order they happened
}

// Reply settles a request. Every token gets exactly one.
type Reply struct {
	Token Token
	// Body has the version of the request. It is nil for a request that Kafka
	// never answers: a parked JoinGroup or SyncGroup whose member sent another.
	Body kmsg.Response
}

// Record names one durable write; it does not carry the value. The coordinator
// keeps the latest value under each key, as a compacted log does, and only
// those survive a failover.
type Record struct {
	Kind      RecordKind
	Group     string
	Key       string // the member id, regex or topic, by Kind
	Partition int32  // for offsets
	Tombstone bool
}

// RecordKind says which part of a group a Record holds.
type RecordKind string

// The kinds of Record.
const (
	ClassicGroupRecord  RecordKind = "classic-group"  // the whole group, members and assignments included
	ConsumerGroupRecord RecordKind = "consumer-group" // group and assignment epochs
	MemberRecord        RecordKind = "member"         // subscription, epoch and current assignment
	TargetRecord        RecordKind = "target"         // of all members
	RegexRecord         RecordKind = "regex"
	OffsetRecord        RecordKind = "offset"
	PendingOffsetRecord RecordKind = "pending-offset" // in an open transaction
)

// Event says what happened to a group and why. Kind, At, Group, Type and
// Generation are always set; each EventKind lists the other fields it uses.
type Event struct {
	Kind       EventKind
	At         time.Time // for a timer, its deadline, which may be before the step's time
	Group      string
	Type       GroupType
	Generation int32 // classic generation or group epoch, as the event is raised

	Cause      Cause
	Member     string
	InstanceID string
	ClientID   string
	Replaced   string // the member id that Member took over from
	State      State
	Members    []string
	Partitions []TopicPartition
}

// EventKind says what an Event reports.
type EventKind string

// The kinds of Event. Where Member is set, so are InstanceID and ClientID.
const (
	// RebalanceStarted: a classic group entered PreparingRebalance, or a group
	// epoch rose. Cause, and Member if one is behind it.
	RebalanceStarted EventKind = "rebalance-started"
	// RoundCompleted: a classic leader's assignment was stored (Member is the
	// leader), or every member of a consumer group reached the group epoch.
	RoundCompleted EventKind = "round-completed"
	// MemberAdded: Member.
	MemberAdded EventKind = "member-added"
	// MemberRemoved: Member and Cause.
	MemberRemoved EventKind = "member-removed"
	// MemberReplaced: a static instance passed from Replaced to Member.
	MemberReplaced EventKind = "member-replaced"
	// StateChanged: State, which is Dead for a group deleted or expired.
	StateChanged EventKind = "state-changed"
	// Migrated: the group is now of Type, with Members.
	Migrated EventKind = "migrated"
	// Loaded: a new coordinator restored the group in State, with Members.
	Loaded EventKind = "loaded"
	// OffsetsRemoved: Partitions lost their committed offsets, for Cause.
	OffsetsRemoved EventKind = "offsets-removed"
)

// Cause is the trigger of a rebalance, or the reason for a removal.
type Cause string

// The causes.
const (
	MemberJoined        Cause = "member-joined"
	MemberLeft          Cause = "member-left"
	SessionTimeout      Cause = "session-timeout"
	RebalanceTimeout    Cause = "rebalance-timeout" // did not rejoin, or did not revoke, in time
	SyncTimeout         Cause = "sync-timeout"      // joined, then sent no SyncGroup in time
	SubscriptionChanged Cause = "subscription-changed"
	MetadataChanged     Cause = "metadata-changed" // a classic rejoin with the same topics but other bytes, as in a cooperative second round
	LeaderRejoined      Cause = "leader-rejoined"
	StaticRejoined      Cause = "static-member-rejoined"
	AssignorChanged     Cause = "assignor-changed"
	TopicChanged        Cause = "topic-changed"
	RegexResolved       Cause = "regex-resolved"
	GroupFull           Cause = "group-full"
	Migration           Cause = "migration"
	Forced              Cause = "forced" // ForceRebalance
	Fenced              Cause = "fenced" // FenceMember

	Expired      Cause = "expired"
	Deleted      Cause = "deleted" // by OffsetDelete or DeleteGroups
	TopicDeleted Cause = "topic-deleted"
)

// GroupType is the protocol that a group runs.
type GroupType string

// The types of group, spelled as ListGroups spells them.
const (
	Classic  GroupType = "classic"
	Consumer GroupType = "consumer" // KIP-848
)

// State is the state of a group, spelled as Kafka spells it.
type State string

// The states of a group.
const (
	Empty               State = "Empty"
	PreparingRebalance  State = "PreparingRebalance"  // classic only
	CompletingRebalance State = "CompletingRebalance" // classic only
	Assigning           State = "Assigning"           // KIP-848 only
	Reconciling         State = "Reconciling"         // KIP-848 only
	Stable              State = "Stable"
	Dead                State = "Dead" // no such group
)

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}
