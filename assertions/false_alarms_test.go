package assertions_test

import (
	"testing"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// Each tale here is cut down from a run in which a correct client was flagged,
// and stands beside its nearest twin that must still be.

func TestAStarvedProcessIsGivenItsTimeBack(t *testing.T) {
	// Each stall is too short to count as a fault.
	starve := func(s *story, fits int) {
		for range fits {
			s.now += 20 * ms
			s.fault("", history.Fault{Kind: history.RecorderStalled, Lasts: 18 * ms})
		}
	}
	idle := func(fits int) func(*story, *actor, *actor) {
		return func(s *story, a, _ *actor) {
			s.round(a.gets(0, 1))
			starve(s, fits)
			s.wait(100 * ms)
		}
	}
	tellTales(t, assertions.OwnersKeepFetching(), []tale{
		{name: "idle for 2s, of which it ran for 200ms", want: held, tell: idle(100)},
		{name: "idle for 10s, of which it ran for 1s", want: "a", tell: idle(500)},
	})
	tellTales(t, assertions.MembersAreNotLostInCalm(), []tale{
		{name: "its session ran out meanwhile", want: held, hazard: assertions.HazardMemberLost, tell: then(func(s *story, _, b *actor) {
			starve(s, 50)
			b.evict(history.CauseSessionTimeout)
		})},
	})
}

func TestFetchesOfADeletedTopicAreNotJudged(t *testing.T) {
	fetchesOn := func(deleted bool) func(*story, *actor, *actor) {
		return func(s *story, a, b *actor) {
			s.round(a.gets(0, 1))
			s.round(a.gets(0), b.gets(1))
			if deleted {
				s.topic(history.TopicChange{Kind: history.TopicDeleted, Incarnation: 1})
			}
			a.positions[1] = 10
			s.wait(sec)
		}
	}
	tellTales(t, assertions.OnlyTheOwnerFetches(), []tale{
		{name: "deleted", want: held, tell: fetchesOn(true)},
		{name: "not deleted", want: "a", tell: fetchesOn(false)},
	})
}

func TestTimingsPromisedAfterAStartCount(t *testing.T) {
	s := newStory("range", 1)
	a := s.silent("a")
	a.act(history.Act{Kind: history.Started, Topics: []string{"t"}, Promises: &history.Promises{}})
	a.act(history.Act{Kind: history.Promised, Promises: &short})
	s.round(a.gets(0))
	if got := assertions.Run(s.history()).Figures.Group("g").Settle; got != 1500*ms {
		t.Errorf("settle is %s, want 1.5s", got)
	}
}
