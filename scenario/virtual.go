package scenario

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

const realTimeSwitch = "to run in real time, leave Runner.VirtualTime unset"

var (
	errNoTag    = errors.New("virtual time needs the build tag synctests, without which franz-go can hang: run go test -tags synctests; or, " + realTimeSwitch)
	errSpinning = errors.New("virtual time stands still, because a client sends requests without ever waiting; " + realTimeSwitch)
)

// runVirtually plays in a bubble, and watches it from outside. No channel may
// cross into a bubble, so the caller's context cannot end the run.
func (r Runner) runVirtually(s Scenario, unplayed *Result) (*Result, error) {
	if !HasVirtualTime {
		return unplayed, errNoTag
	}
	var (
		result = *unplayed
		err    = errors.New("the test failed while the scenario was playing")
		dog    watchdog
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		defer func() {
			// Goroutines that a consumer leaves behind are no reason to end the process.
			if cause := recover(); cause != nil && !strings.Contains(fmt.Sprint(cause), "main bubble goroutine has exited") {
				result.Verdict, err = assertions.Inconclusive, fmt.Errorf("%v; %s", cause, realTimeSwitch)
			}
		}()
		synctest.Test(r.VirtualTime, func(*testing.T) {
			defer dog.beat()()
			err = r.play(context.Background(), s, &result)
		})
	}()
	if frozen := dog.watch(done); frozen != nil {
		return unplayed, frozen
	}
	return &result, err
}

// watchdog notices a bubble whose clock has stopped.
type watchdog struct {
	beats atomic.Int64
	// bubble is how stack traces mark the bubble's goroutines.
	bubble atomic.Pointer[string]
}

var bubbleMark = regexp.MustCompile(`synctest bubble \d+`)

// beat runs in the bubble, and shows that time passes there.
func (w *watchdog) beat() (stop func()) {
	header := make([]byte, 128)
	w.bubble.Store(new(bubbleMark.FindString(string(header[:runtime.Stack(header, false)]))))
	stopped := make(chan struct{})
	go func() {
		for !receive(stopped, 250*time.Millisecond) {
			w.beats.Add(1)
		}
	}()
	return func() { close(stopped) }
}

// watch returns nil when done closes. It goes by the goroutines' states, not by
// the wall clock, so a machine that is merely slow does not set it off.
func (w *watchdog) watch(done <-chan struct{}) error {
	const looksWhenBlocked, looksWhenBusy = 3, 120
	var beats int64
	for still, blocked := 0, 0; !receive(done, time.Second); {
		if now := w.beats.Load(); now != beats || w.bubble.Load() == nil {
			beats, still, blocked = now, 0, 0
			continue
		}
		culprit, busy := w.culprit()
		if still, blocked = still+1, blocked+1; busy {
			blocked = 0
		}
		if blocked >= looksWhenBlocked || still >= looksWhenBusy {
			return fmt.Errorf("this consumer cannot run in virtual time, which stands still while a goroutine waits on a mutex, "+
				"a real socket or a channel from outside the test, or never waits; %s. The goroutine:\n%s", realTimeSwitch, culprit)
		}
	}
	return nil
}

// culprit returns the stack of a goroutine that holds the clock, and whether it is running.
func (w *watchdog) culprit() (stack string, busy bool) {
	const shownLines = 17
	stacks := make([]byte, 16<<20)
	for goroutine := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		lines := strings.Split(goroutine, "\n")
		if bubbleMark.FindString(lines[0]) != *w.bubble.Load() || strings.Contains(lines[0], "(durable)") {
			continue
		}
		stack = strings.Join(lines[:min(len(lines), shownLines)], "\n")
		if strings.Contains(lines[0], "[runn") || strings.Contains(lines[0], "[GC ") {
			return stack, true
		}
	}
	return stack, stack == ""
}

func (p *play) cutEveryoneOff() {
	for _, client := range p.cluster.Clients() {
		client.Crash()
	}
}

// spinGuard ends a run in which requests flow and the clock never moves.
func (p *play) spinGuard() func(*history.Event) {
	limit := 10_000 + 500*len(p.scenario.Clients)
	var (
		mu       sync.Mutex
		instant  time.Duration
		requests int
	)
	return func(e *history.Event) {
		if e.Exchange == nil || e.Exchange.Tester {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		// Stamps never repeat, so they creep on by nanoseconds.
		if e.Until() > instant+time.Millisecond {
			instant, requests = e.Until(), 0
		}
		if requests++; requests >= limit+10*int(p.handled.Load()) {
			p.abort(errSpinning)
		}
	}
}
