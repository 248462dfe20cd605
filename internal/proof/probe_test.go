package proof

import (
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/scenario"
)

// A client that skips to the end of an idle log commits nothing until the quiet
// period's probe comes. Slow heartbeats hold that back, as a real cluster does.
func TestASkipToTheEndOfAnIdleLogIsCaught(t *testing.T) {
	t.Parallel()
	s := steps(scenario.Produce(topic, 8), scenario.Start(Suspect), drained, scenario.Stop(Suspect), scenario.Produce(topic, 8),
		scenario.Inject(failOnce(history.APIOffsetFetch)), scenario.Start(Suspect), scenario.Wait(5*time.Second)).
		with(scenario.Client{Heartbeat: scenario.Duration(10 * time.Second), SessionTimeout: scenario.Duration(12 * time.Second)}).
		play("skips-an-idle-log", scenario.Eager)
	check := assertions.NoRecordsSkipped().Name
	requireCaught(t, play(t, bug(member.ResetsAfterFailedLookup), s), check, assertions.Blame{Client: Suspect})
	requireHeld(t, play(t, Consumer{}, s), check)
}
