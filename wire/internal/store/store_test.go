package store

import (
	"testing"

	"example.com/fakebroker/wire/internal/frame"
)

func TestLinksThatCarriedLargeRepliesAreNotAllKept(t *testing.T) {
	s, err := New(Config{Nodes: 1, Partitions: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, round := range []struct{ replyBytes, kept int }{{100, 10}, {maxBuffered / 4, 4}, {100, 10}, {maxBuffered / 2, 2}} {
		links := make([]frame.Link, 10)
		for i := range links {
			if links[i], err = s.Borrow(0); err != nil {
				t.Fatal(err)
			}
		}
		for _, link := range links {
			s.Return(0, link, round.replyBytes, nil)
		}
		if kept := len(s.idle[0]); kept != round.kept {
			t.Errorf("after replies of %d bytes, %d links are kept, want %d", round.replyBytes, kept, round.kept)
		}
	}
}
