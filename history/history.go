// Package history is the record of a run: what each client asked and was
// answered, which faults fired, and what the test did. It comes from the wire,
// so it is the same for any client library, and for a real cluster behind the
// front. Checks and reports read nothing else.
//
// A history holds offsets, never record payloads or credentials. It is saved
// as JSON Lines; see [Read] and [History.Write].
package history

import "time"

// History is everything recorded in one run. Treat it as read-only: snapshots
// of a live run share their events.
type History struct {
	Header Header
	// Events are ordered by At, and so by Seq.
	Events []*Event
	// End is when recording stopped or the snapshot was taken.
	End time.Duration
	// Incomplete says why events are missing. It is empty for a whole history.
	Incomplete string
}

// Header describes the broker that a history was recorded on.
type Header struct {
	// Start is the wall-clock time from which every other time is counted.
	Start time.Time `json:"start"`
	Seed  uint64    `json:"seed,omitzero"`
	// Settings are the coordinator's, under Kafka's names. Behind an upstream
	// cluster they hold only what that cluster disclosed.
	Settings map[string]string `json:"settings,omitempty"`
	// Upstream is set when a real cluster answered. There are no coordinator
	// events then, and a request took effect at some time between its Applied
	// and Answered stamps.
	Upstream bool `json:"upstream,omitzero"`
	// Promises hold for every client that has made none of its own.
	Promises Promises `json:"promises,omitzero"`
}

// Event is one thing that happened. Exactly one of its pointers is set.
//
// Times count from [Header.Start]. No two stamps in a history are equal, even
// in virtual time, so comparing them gives the order in which things happened.
// A zero stamp means "never".
type Event struct {
	// Seq names the event in messages. Folding leaves gaps between numbers.
	Seq int64 `json:"seq"`
	// At is when it happened: for an exchange, when the request was received.
	At time.Duration `json:"at"`
	// Client is the endpoint's name or, on the shared listener, the client id.
	Client string `json:"client,omitempty"`
	Group  string `json:"group,omitempty"`

	Exchange    *Exchange    `json:"exchange,omitempty"`
	Disconnect  *Disconnect  `json:"disconnect,omitempty"`
	Coordinator *Coordinator `json:"coordinator,omitempty"`
	Topic       *TopicChange `json:"topic,omitempty"`
	Fault       *Fault       `json:"fault,omitempty"`
	Act         *Act         `json:"act,omitempty"`
}

// Disconnect is the end of a client's connection.
type Disconnect struct {
	Conn int64 `json:"conn"`
	// ByClient is false if the broker, or a fault, hung up first.
	ByClient bool   `json:"by_client,omitzero"`
	Reason   string `json:"reason,omitempty"`
}

// Until returns the event's latest stamp.
func (e *Event) Until() time.Duration {
	x := e.Exchange
	switch {
	case x == nil:
		return e.At
	case x.Run != nil:
		return x.Run.LastWritten
	}
	return max(e.At, x.Applied, x.Answered, x.Written, x.Abandoned)
}

func (e *Event) hasOneKind() bool {
	kinds := 0
	for _, set := range [...]bool{e.Exchange != nil, e.Disconnect != nil, e.Coordinator != nil, e.Topic != nil, e.Fault != nil, e.Act != nil} {
		if set {
			kinds++
		}
	}
	return kinds == 1
}
