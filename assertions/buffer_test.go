package assertions_test

import (
	"testing"

	"example.com/fakebroker/assertions"
)

func TestAFullBufferNeedsNoFetch(t *testing.T) {
	// busy has a stop fetching t-1, and report 20 records of t-0 over 2 s.
	busy := func(nth func(a *actor, n int64)) func(*story, *actor, *actor) {
		return func(s *story, a, _ *actor) {
			s.round(a.gets(0, 1))
			clear(a.positions)
			s.produce(0, 10)
			a.fetch(0, 0)
			a.fetch(1, 0)
			s.produce(1, 1)
			for n := range int64(20) {
				nth(a, n)
				s.wait(100 * ms)
			}
			a.positions[0], a.positions[1] = s.end[0], 10
			s.wait(100 * ms)
		}
	}
	tellTales(t, assertions.OwnersKeepFetching(), []tale{
		{name: "works it off", want: held, tell: busy(func(a *actor, n int64) { a.process(n) })},
		{name: "is stuck in it", want: "a", tell: busy(func(a *actor, _ int64) { a.process(0) })},
		{name: "works on newer records", want: "a", says: "t-1", tell: busy(func(a *actor, n int64) {
			a.s.produce(0, 1)
			a.fetch(0, 20+n)
			a.process(20 + n)
		})},
	})
}
