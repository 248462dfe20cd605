package coordinator

import (
	"container/heap"
	"time"
)

// instant is the time since the coordinator's first step.
type instant = time.Duration

// clock is the time as the caller last told it, and the timers set against it.
type clock struct {
	started bool
	origin  time.Time
	now     instant
	timers  timerHeap
	serial  uint64
}

// timer lives inside what it times. Putting it off, as every heartbeat does,
// leaves the heap alone: it is queued again when its old deadline comes up.
type timer struct {
	fire           func()
	due, queuedFor instant
	serial         uint64 // breaks ties
	position       int    // in the heap, from 1; 0 when stopped
}

func (t *timer) running() bool { return t.position != 0 }

func (c *clock) elapsed(now time.Time) instant {
	if !c.started {
		c.started, c.origin = true, now
	}
	return max(now.Sub(c.origin), c.now)
}

func (c *clock) start(t *timer, after time.Duration) {
	t.due = c.now + max(after, 0)
	if t.running() && t.due >= t.queuedFor {
		return
	}
	c.stop(t)
	c.serial++
	t.queuedFor, t.serial = t.due, c.serial
	heap.Push(&c.timers, t)
}

func (c *clock) stop(timers ...*timer) {
	for _, t := range timers {
		if t.running() {
			heap.Remove(&c.timers, t.position-1)
		}
	}
}

// runUntil fires each timer at its own deadline, so that the outcome does not
// depend on how often the caller looks in.
func (c *clock) runUntil(end instant) {
	for len(c.timers) > 0 && c.timers[0].queuedFor <= end {
		t := c.timers[0]
		if t.due > t.queuedFor {
			t.queuedFor = t.due
			heap.Fix(&c.timers, 0)
			continue
		}
		heap.Pop(&c.timers)
		c.now = t.due
		t.fire()
	}
	c.now = end
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.queuedFor < b.queuedFor || a.queuedFor == b.queuedFor && a.serial < b.serial
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i+1, j+1
}

func (h *timerHeap) Push(x any) {
	*h = append(*h, x.(*timer))
	x.(*timer).position = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.position = nil, (*h)[:last], 0
	return t
}

func fromMillis[T int32 | int64](ms T) time.Duration {
	return time.Duration(max(min(int64(ms), forever.Milliseconds()), -forever.Milliseconds())) * time.Millisecond
}
