package history

import "time"

// Exchange is one request and what became of it. A request that names several
// groups is recorded once for each.
type Exchange struct {
	API     API   `json:"api"`
	Version int16 `json:"version"`
	// Conn numbers connections in the order in which they were opened.
	Conn int64 `json:"conn"`
	Node int32 `json:"node,omitzero"`
	// Shared is set on the shared listener, where [Event.Client] is only a
	// client id, which several clients may use.
	Shared bool `json:"shared,omitzero"`
	// Tester marks the test's own requests, which no check blames on a client.
	Tester bool `json:"tester,omitzero"`

	// Applied is when the request reached the coordinator or the log. It is
	// zero if a fault kept it away.
	Applied time.Duration `json:"applied,omitzero"`
	// Answered is when the reply was decided: later than Applied for a request
	// that was parked, such as a JoinGroup or a waiting Fetch.
	Answered time.Duration `json:"answered,omitzero"`
	// Written is when the reply was handed to the connection.
	Written time.Duration `json:"written,omitzero"`
	// Abandoned is when it became certain that no reply would be written. With
	// neither this nor Written, the request was open when the history ended.
	Abandoned time.Duration `json:"abandoned,omitzero"`
	// Faults names the faults that touched this exchange.
	Faults []string `json:"faults,omitempty"`

	Request Request `json:"request,omitzero"`
	// Reply is what the client was sent, or would have been sent had the reply
	// not been lost. It is nil if there never was one.
	Reply *Reply `json:"reply,omitempty"`
	// Original is the back end's own reply, where a fault then changed it.
	Original *Reply `json:"original,omitempty"`

	// Run is set if this event stands for several equal, idle exchanges.
	Run *Run `json:"run,omitempty"`
}

// Outcome returns the back end's own reply, whatever a fault made of it
// afterwards. It is nil if the request was never applied or never answered.
func (x *Exchange) Outcome() *Reply {
	switch {
	case x.Applied == 0:
		return nil
	case x.Original != nil:
		return x.Original
	}
	return x.Reply
}

// Run describes equal heartbeats, empty fetches, metadata lookups or commits on one
// connection, none touched by a fault. The event's own stamps are those of the
// first. A run of fetches hides a gap above [PauseFloor] only if nothing else
// was recorded during that gap. A run of commits hides none that changed an offset.
type Run struct {
	Count        int           `json:"count"`
	LastReceived time.Duration `json:"last_received"`
	LastWritten  time.Duration `json:"last_written"`
	// MaxGap is the longest time from one reply to the next request.
	MaxGap time.Duration `json:"max_gap"`
}

// PauseFloor is the shortest gap between fetches that counts as a pause.
const PauseFloor = 100 * time.Millisecond

// Request holds what checks need of a request. Each API uses a few fields.
type Request struct {
	Member   string `json:"member,omitempty"`
	Instance string `json:"instance,omitempty"`
	// Generation is the generation or the member epoch.
	Generation int32 `json:"generation,omitzero"`

	// Join is set for JoinGroup, and for a ConsumerGroupHeartbeat that states
	// any of its fields.
	Join *Join `json:"join,omitempty"`
	// Owned is a ConsumerGroupHeartbeat's list. Nil means unchanged.
	Owned Partitions `json:"owned,omitzero"`
	// Assignments are those in a leader's SyncGroup.
	Assignments []Assignment `json:"assignments,omitempty"`
	// Leaving are the members that a LeaveGroup names, at any version.
	Leaving []Member `json:"leaving,omitempty"`

	// Partitions are those named by OffsetCommit, TxnOffsetCommit, Fetch (each
	// with its offset), ListOffsets (with its timestamp as the offset),
	// OffsetFetch (none means all), OffsetDelete and Produce.
	Partitions []PartitionData `json:"partitions,omitempty"`
	// Topics are those that a Metadata request names. Nil means all.
	Topics []string `json:"topics,omitzero"`

	Fetch *Fetch `json:"fetch,omitempty"`
	// Txn is set for TxnOffsetCommit, EndTxn, InitProducerId and a
	// transactional Produce.
	Txn *Txn `json:"txn,omitempty"`
	// RequireStable is OffsetFetch's flag.
	RequireStable bool `json:"require_stable,omitzero"`
}

// Reply holds what checks need of a reply. Each API uses a few fields.
type Reply struct {
	// Error applies to the whole request, or to its group.
	Error  ErrorCode `json:"error,omitzero"`
	Member string    `json:"member,omitempty"`
	// Generation is the generation or the member epoch.
	Generation int32 `json:"generation,omitzero"`

	// Leader and Protocol are JoinGroup's.
	Leader   string `json:"leader,omitempty"`
	Protocol string `json:"protocol,omitempty"`
	// Members are those listed to a leader by JoinGroup, or LeaveGroup's
	// result for each leaver, at any version.
	Members []Member `json:"members,omitempty"`
	// Assigned is the assignment in SyncGroup or ConsumerGroupHeartbeat. Nil
	// means unchanged in a heartbeat, and in SyncGroup that the bytes are not
	// of the consumer protocol.
	Assigned          Partitions    `json:"assigned,omitzero"`
	HeartbeatInterval time.Duration `json:"heartbeat_interval,omitzero"`

	// Partitions are the results of the APIs listed at [Request.Partitions].
	Partitions []PartitionData `json:"partitions,omitempty"`
	// Topics are Metadata's.
	Topics []TopicMetadata `json:"topics,omitempty"`
	// Session is the id of the fetch session, or zero for none.
	Session int32 `json:"session,omitzero"`
	// Node is FindCoordinator's answer.
	Node int32 `json:"node,omitzero"`
}

// Join is what a member says of itself. In a ConsumerGroupHeartbeat a nil or
// zero field means unchanged.
type Join struct {
	SessionTimeout   time.Duration `json:"session_timeout,omitzero"`
	RebalanceTimeout time.Duration `json:"rebalance_timeout,omitzero"`

	// ProtocolType and Protocols are JoinGroup's.
	ProtocolType string     `json:"protocol_type,omitempty"`
	Protocols    []Protocol `json:"protocols,omitempty"`
	Reason       string     `json:"reason,omitempty"`

	// Topics, Regex and Assignor are ConsumerGroupHeartbeat's.
	Topics   []string `json:"topics,omitzero"`
	Regex    *string  `json:"regex,omitzero"`
	Assignor string   `json:"assignor,omitempty"`
}

// Protocol is one assignor that a JoinGroup offers, with its subscription.
type Protocol struct {
	Name string `json:"name"`
	// Opaque is set if the bytes are not a consumer subscription.
	Opaque bool       `json:"opaque,omitzero"`
	Topics []string   `json:"topics,omitempty"`
	Owned  Partitions `json:"owned,omitempty"`
	// Generation is that in which Owned was assigned, or -1 if not stated.
	Generation int32 `json:"generation,omitzero"`
}

// Member is one entry in a list of members.
type Member struct {
	ID       string `json:"id,omitempty"`
	Instance string `json:"instance,omitempty"`
	// Reason is why a leaver says that it leaves.
	Reason string    `json:"reason,omitempty"`
	Error  ErrorCode `json:"error,omitzero"`
}

// Assignment is what a leader gives one member.
type Assignment struct {
	Member string `json:"member"`
	// Partitions is nil if the bytes are not of the consumer protocol.
	Partitions Partitions `json:"partitions,omitzero"`
}

// Fetch holds a Fetch request's settings. The request covers the partitions
// that it names, and those left in its session.
type Fetch struct {
	MaxWait       time.Duration `json:"max_wait,omitzero"`
	ReadCommitted bool          `json:"read_committed,omitzero"`
	Session       int32         `json:"session,omitzero"`
	// Incremental is set if the request continues its session.
	Incremental bool       `json:"incremental,omitzero"`
	Forgotten   Partitions `json:"forgotten,omitempty"`
}

// Txn identifies a transaction.
type Txn struct {
	ID       string `json:"id,omitempty"`
	Producer int64  `json:"producer"`
	Epoch    int16  `json:"epoch"`
	// Commit is EndTxn's choice.
	Commit bool `json:"commit,omitzero"`
}

// TopicMetadata is what a Metadata reply says of one topic.
type TopicMetadata struct {
	Name       string    `json:"name"`
	Error      ErrorCode `json:"error,omitzero"`
	Partitions int32     `json:"partitions,omitzero"`
	Leaderless []int32   `json:"leaderless,omitempty"`
}
