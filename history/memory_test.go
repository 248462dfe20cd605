package history_test

import (
	"strings"
	"testing"

	"example.com/fakebroker/history"
)

func TestAHistoryThatOutgrowsMemorySaysSo(t *testing.T) {
	const sent = 1000
	r := history.NewRecorder(history.Header{})
	c := r.Conn()
	// Each event is counted in full, though here they share one list.
	wide := history.Request{Partitions: make([]history.PartitionData, 50_000)}
	for range sent {
		exchange(c, history.Exchange{API: history.APIOffsetCommit, Request: wide}, history.Reply{})
	}
	r.Add(history.Event{Act: &history.Act{Kind: history.Noted}})
	h := r.Snapshot()
	if kept := len(h.Events); kept < sent/4 || kept >= sent || h.Events[kept-1].Act != nil || !strings.Contains(h.Incomplete, "stream the history to a file") {
		t.Errorf("kept %d events; incomplete: %q", kept, h.Incomplete)
	}
}
