package history

// Act is something that the wire cannot show, reported by the test or by the
// application. [Event.Client] says whom it concerns.
type Act struct {
	Kind ActKind `json:"kind"`
	// Topics or Pattern is the subscription of a client that starts or subscribes.
	Topics  []string `json:"topics,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	// Partition, with Offset, is the record processed or the place sought.
	Partition Partition `json:"partition,omitzero"`
	Offset    int64     `json:"offset,omitzero"`
	// Partitions are those paused, resumed, assigned or revoked. A pause or a
	// resume that names none is of the whole application, which stops polling.
	Partitions Partitions `json:"partitions,omitempty"`
	// InProcess marks a started client that runs in the recorder's process.
	InProcess bool `json:"in_process,omitzero"`
	// Promises replace the header's for this client.
	Promises *Promises `json:"promises,omitempty"`
	// Note is free text: why a client exited, or a mark in the timeline.
	Note string `json:"note,omitempty"`
}

// ActKind tells [Act] events apart.
type ActKind string

// What tests and applications report.
const (
	Started ActKind = "started"
	// Stopping: asked to shut down cleanly. Stopped follows when it has.
	Stopping ActKind = "stopping"
	Stopped  ActKind = "stopped"
	// Crashed: killed, with no goodbye on the wire.
	Crashed ActKind = "crashed"
	// Exited: ended by itself.
	Exited ActKind = "exited"
	// Alive: seen to be running and not starved.
	Alive      ActKind = "alive"
	Subscribed ActKind = "subscribed"
	Promised   ActKind = "promised"
	Paused     ActKind = "paused"
	Resumed    ActKind = "resumed"
	Sought     ActKind = "sought"
	Processed  ActKind = "processed"
	// Assigned and Revoked are what the application's own callbacks saw.
	Assigned ActKind = "assigned"
	Revoked  ActKind = "revoked"
	Noted    ActKind = "noted"
)
