package livelog

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker/history"
)

var rebalance = &history.Event{
	At: 1500 * time.Millisecond, Client: "worker-1", Group: "billing",
	Coordinator: &history.Coordinator{Kind: history.RebalanceStarted, Cause: history.CauseSessionTimeout},
}

func TestLogsARebalanceAndItsTriggerButNoTraffic(t *testing.T) {
	var screen strings.Builder
	log := New(&screen)
	see := log.Watcher(history.Header{Start: time.Date(2020, 1, 1, 9, 30, 0, 0, time.UTC)})
	see(&history.Event{Exchange: &history.Exchange{API: history.APIHeartbeat}})
	see(rebalance)
	log.Close()
	got := screen.String()
	if !strings.HasPrefix(got, "09:30:01.500  [billing] ") || strings.Count(got, "\n") != 1 || !strings.Contains(got, "worker-1") || !strings.Contains(got, "session") {
		t.Errorf("got %q", got)
	}
}

func TestAStalledReaderHoldsNothingUpAndIsToldWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		log := New(writer)
		for range 2 * backlog {
			log.Watcher(history.Header{})(rebalance)
		}
		log.Close()

		go func() { log.Close(); writer.Close() }()
		if got, _ := io.ReadAll(reader); !strings.Contains(string(got), "lines left out") {
			t.Errorf("%d bytes say nothing of the lines left out", len(got))
		}
	})
}
