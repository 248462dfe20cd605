package proof

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// The package wire tries each effect on single requests. These are the faults
// that are named for what they do to a running member, in either protocol.
func TestFaultsDoWhatTheyAreNamedFor(t *testing.T) {
	const lag = time.Second
	during := func(f faults.Fault, meanwhile ...scenario.Step) story {
		return alone(slices.Concat([]scenario.Step{scenario.Inject(f)}, meanwhile, []scenario.Step{scenario.Wait(3 * lag), stable})...)
	}
	heldReply := faults.Hold(Suspect, history.APIOffsetCommit).Afterwards().Named("held").Once()
	for name, tc := range map[string]struct {
		story story
		shows func(*scenario.Result) bool
	}{
		"dropped heartbeats end the session": {during(faults.DropHeartbeats(Suspect).For(3 * lag)), removedFor(history.CauseSessionTimeout)},
		"an expired member is removed":       {during(faults.Expire(Suspect)), removedFor(history.CauseSessionTimeout)},
		"a fenced member is refused":         {during(faults.Fence(Suspect)), refusedHeartbeat},
		"a forced rebalance is a round":      {during(faults.Rebalance(group)), func(r *scenario.Result) bool { return figures(r).ByTrigger[history.CauseForced] == 1 }},
		"delayed polls slow only fetches": {during(faults.DelayPolls(Suspect, lag).Once()), func(r *scenario.Result) bool {
			return slices.Equal(keptWaiting(r, lag*9/10), []history.API{history.APIFetch})
		}},
		"a delayed rejoin holds up the newcomer": {during(faults.DelayRejoin(Suspect, lag).Once(), scenario.Start(peer)), func(r *scenario.Result) bool {
			rebalances := figures(r).Rebalances
			last := rebalances[len(rebalances)-1]
			return last.To-last.From >= lag*9/10 && figures(r).Moved == 2
		}},
		"stopped polling holds a fetch until it ends": {during(faults.StopPolling(Suspect).For(lag)), func(r *scenario.Result) bool {
			return slices.Equal(keptWaiting(r, lag/2), []history.API{history.APIFetch})
		}},
		"a held reply comes after its release": {
			during(heldReply, scenario.AwaitHit("held"), scenario.Wait(lag), scenario.Step{Release: "held"}),
			func(r *scenario.Result) bool {
				return slices.ContainsFunc(r.History.Events, func(e *history.Event) bool {
					x := e.Exchange
					return x != nil && len(x.Faults) > 0 && x.Written-x.Answered >= lag*9/10
				})
			},
		},
	} {
		for _, protocol := range every {
			t.Run(name+"/"+string(protocol), func(t *testing.T) {
				t.Parallel()
				result := play(t, Consumer{}, tc.story.play(name, protocol))
				if requireHeld(t, result, assertions.FaultsFired().Name); !tc.shows(result) {
					t.Errorf("the history does not show it: %+v\n%s", figures(result), saved(result, t.Name()))
				}
			})
		}
	}
}

func figures(r *scenario.Result) assertions.GroupFigures { return r.Checks.Figures.Group(group) }

func removedFor(cause history.Cause) func(*scenario.Result) bool {
	return func(r *scenario.Result) bool {
		return slices.ContainsFunc(r.History.Events, func(e *history.Event) bool {
			return e.Coordinator != nil && e.Coordinator.Kind == history.MemberRemoved && e.Coordinator.Cause == cause && e.Client == Suspect
		})
	}
}

func refusedHeartbeat(r *scenario.Result) bool {
	return slices.ContainsFunc(r.History.Events, func(e *history.Event) bool {
		x := e.Exchange
		return x != nil && x.API != history.APIOffsetCommit && x.Reply != nil && x.Reply.Error.Is(kerr.UnknownMemberID, kerr.FencedMemberEpoch)
	})
}

// keptWaiting lists the requests that were applied at least this late.
func keptWaiting(r *scenario.Result, lag time.Duration) (apis []history.API) {
	for _, e := range r.History.Events {
		if e.Exchange != nil && e.Exchange.Applied-e.At >= lag {
			apis = append(apis, e.Exchange.API)
		}
	}
	return apis
}
