package history

import "time"

// Promises are what a client says of its own behaviour. The zero value is an
// ordinary consumer: it polls, drains, never seeks, reads at least once and
// commits only what it owns. Timings left at zero are inferred.
type Promises struct {
	// Seeks: it moves its own position.
	Seeks bool `json:"seeks,omitzero"`
	// Pauses: it may leave a partition that it owns unread.
	Pauses bool `json:"pauses,omitzero"`

	// PollGap is its longest time between polls, or in a callback.
	PollGap time.Duration `json:"poll_gap,omitzero"`
	// Backoff is its request timeout plus its longest wait before a retry.
	Backoff time.Duration `json:"backoff,omitzero"`
	// MetadataRefresh is how long it may take to notice a topic change.
	MetadataRefresh time.Duration `json:"metadata_refresh,omitzero"`
	// CommitInterval is how often it commits what it has processed.
	CommitInterval time.Duration `json:"commit_interval,omitzero"`
}
