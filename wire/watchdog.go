package wire

import (
	"time"

	"example.com/fakebroker/history"
)

const (
	watchdogTick = 50 * time.Millisecond
	// minStall is the shortest stall that is recorded. Checks ignore those too short to matter to them.
	minStall = 250 * time.Millisecond
)

// startWatchdog records the times when this process did not get to run, so that
// no check blames a client for them.
func (f *Front) startWatchdog() {
	// A synctest bubble's clock has no monotonic reading. It cannot stall, and
	// a ticker there would keep the bubble from noticing a deadlock.
	if now := time.Now(); now == now.Round(0) { //nolint:staticcheck // Equal ignores the very reading that is looked for.
		return
	}
	f.running.Go(func() {
		ticker := time.NewTicker(watchdogTick)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case <-f.ctx.Done():
				return
			case <-ticker.C:
			}
			now := time.Now()
			f.noteStall(now.Sub(last) - watchdogTick)
			last = now
			if f.embedded == nil {
				f.notify() // a real cluster changes with no traffic to show it
			}
		}
	})
}

func (f *Front) noteStall(late time.Duration) {
	if late >= minStall {
		f.recorder.Add(history.Event{Fault: &history.Fault{Kind: history.RecorderStalled, Name: "recorder", Lasts: late}})
	}
}
