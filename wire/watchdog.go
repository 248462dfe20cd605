package wire

import (
	"runtime"
	"time"

	"example.com/fakebroker/history"
)

const (
	watchdogTick = 50 * time.Millisecond
	// minStall is the shortest stall that is recorded. Short ones add up.
	minStall = 25 * time.Millisecond
)

// startWatchdog records the times when this process did not get to run, so that
// no check blames a client for them.
func (f *Front) startWatchdog() {
	if inVirtualTime() {
		return // it cannot stall, and a ticker would keep the bubble from noticing a deadlock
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
			// A goroutine that a timer wakes jumps the queue in which those woken by the network wait.
			runtime.Gosched()
			now := time.Now()
			f.noteStall(now.Sub(last) - watchdogTick)
			last = now
		}
	})
}

func (f *Front) noteStall(late time.Duration) {
	if late >= minStall {
		f.recorder.Add(history.Event{Fault: &history.Fault{Kind: history.RecorderStalled, Name: "recorder", Lasts: late}})
	}
}

// inVirtualTime knows a synctest bubble by its clock, which has no monotonic reading.
func inVirtualTime() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the very reading that is looked for.
}
