package scenario_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/scenario"
)

func TestAWaitForAClientEndsWithIt(t *testing.T) {
	r := quick(t, scenario.Func(func(ctx context.Context, env *scenario.Env) error {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		_ = consumeWith(ctx, env.KgoOptions(), func(string, int32, int64) { leave() })
		return errors.New("disk full")
	}))
	never := scenario.Condition{Step: faults.Joining, Client: "a", Nth: 1000, Timeout: scenario.Duration(time.Hour)}
	wantText(t, play(t, r, story(scenario.Produce("", 2), scenario.Start("a"), scenario.Step{Await: &never})), "disk full", "wait-timed-out")
}
