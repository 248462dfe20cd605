package history

import (
	"fmt"
	"slices"
	"time"
)

// MaxEvents is how many events a recorder keeps in memory. Past it the history
// is incomplete; one that streams to a file has no such limit.
const MaxEvents = 10_000_000

type memoryStore struct {
	events  []*Event
	dropped int
}

func (s *memoryStore) add(e *Event) {
	if len(s.events) == MaxEvents {
		s.dropped++
		return
	}
	s.events = append(s.events, e)
}

func (s *memoryStore) view() func() ([]*Event, string) {
	events, incomplete := s.events, ""
	if s.dropped > 0 {
		incomplete = fmt.Sprintf("%d events were dropped past the limit of %d in memory; stream the history to a file", s.dropped, MaxEvents)
	}
	return func() ([]*Event, string) { return slices.Clone(events), incomplete }
}

func (s *memoryStore) close(time.Duration) error { return nil }
