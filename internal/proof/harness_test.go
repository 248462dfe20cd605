package proof

import (
	"context"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/scenario"
)

var saveDir = flag.String("save", "", "save the scenario and history of each run that goes otherwise than it should in this `directory`")

// thinOut runs the nth case in parallel. The race detector, which is ten times
// slower, gets one case in five.
func thinOut(t *testing.T, n int) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) && n%5 != 0 {
		t.Skip("played without -race")
	}
	t.Parallel()
}

func inMemory(consumer scenario.Consumer) scenario.Runner {
	return scenario.Runner{Consumer: consumer, Options: []fakebroker.Option{fakebroker.InMemory()}, MaxQuiet: time.Hour}
}

// play runs protocol-level members in virtual time. They wait on no mutex, so
// unlike franz-go they need no build tag.
func play(t *testing.T, consumer scenario.Consumer, s scenario.Scenario) (result *scenario.Result) {
	t.Helper()
	var err error
	synctest.Test(t, func(*testing.T) {
		result, err = inMemory(consumer).Run(context.Background(), s)
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// saved says where a run was saved, if the flag asks for that.
func saved(result *scenario.Result, name string) string {
	if *saveDir == "" {
		return ""
	}
	_, path, err := result.Save(*saveDir, name)
	if err != nil {
		return err.Error()
	}
	return "saved as " + path
}

// requireHeld also requires that the check had something to judge.
func requireHeld(t *testing.T, result *scenario.Result, check string) {
	t.Helper()
	if result.Verdict != assertions.Held || result.Checks.Outcome(check).Verdict != assertions.Held {
		t.Errorf("the correct twin must hold, and %s with it:\n%s\n%s", check, result, saved(result, t.Name()+"-twin"))
	}
}

// requireCaught requires a violation of the check, and that no violation of any
// check blames anyone but the culprit.
func requireCaught(t *testing.T, result *scenario.Result, check string, culprit assertions.Blame) {
	t.Helper()
	var wrong []string
	if result.Checks.Outcome(check).Verdict != assertions.Violated {
		wrong = append(wrong, check+" is not violated")
	}
	for _, violation := range result.Checks.Violations() {
		if violation.Blame.String() != culprit.String() {
			wrong = append(wrong, fmt.Sprintf("%s blames %s", violation.Kind, violation.Blame))
		}
		wrong = append(wrong, unreadable(violation)...)
	}
	text := result.Checks.String()
	if rows := screenRows(text); rows > screenHeight {
		wrong = append(wrong, fmt.Sprintf("the whole result takes %d rows", rows))
	}
	if slices.Sort(wrong); len(wrong) > 0 {
		t.Errorf("%s:\n%s\n%s", strings.Join(slices.Compact(wrong), "; "), result, saved(result, t.Name()))
	} else {
		t.Logf("\n%s", text)
	}
}
