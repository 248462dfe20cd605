package upstream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/proof"
	"example.com/fakebroker/scenario"
)

// quick are wrong clients that are convicted soon, and by no timing.
var quick = []string{"assigns-twice/eager", "commits-one-too-many/cooperative", "commits-one-too-many/consumer"}

// TestWrongClientsGetTheSameVerdicts plays each, and its twin without the bug, on
// our coordinator and on Kafka. With -long, one of Kafka's brokers is dead.
func TestWrongClientsGetTheSameVerdicts(t *testing.T) {
	shareUnlessLong(t)
	trials := proof.WrongClients()
	if *long {
		must(t, cluster.Kill(0))
		defer revive(t, 0)
		must(t, cluster.AwaitBrokers(t.Context(), 2))
	} else if trials = slices.DeleteFunc(trials, func(trial proof.Trial) bool { return !slices.Contains(quick, trial.Name) }); len(trials) != len(quick) {
		t.Fatalf("found %d of the trials %q", len(trials), quick)
	}
	var moving, others []proof.Trial
	for _, trial := range trials {
		if slices.ContainsFunc(trial.Scenario.Steps, movesCoordinator) {
			moving = append(moving, trial)
		} else {
			others = append(others, trial)
		}
	}
	compareAll(t, others, *sideBySide, scenario.Step{})
	compareAll(t, moving, -1, meeting(2*len(moving), func() error { return moveCoordinators(t.Context()) }))
}

func compareAll(t *testing.T, trials []proof.Trial, atOnce int, moveCoordinator scenario.Step) {
	var g errgroup.Group
	g.SetLimit(atOnce)
	for _, trial := range trials {
		played := forKafka(trial.Scenario, moveCoordinator)
		for role, consumer := range map[string]proof.Consumer{"wrong": trial.Wrong, "twin": trial.Twin()} {
			g.Go(func() error {
				t.Run(trial.Name+"/"+role, func(t *testing.T) { compare(t, trial, consumer, played) })
				return nil
			})
		}
	}
	_ = g.Wait() // the subtests report failures
}

func compare(t *testing.T, trial proof.Trial, consumer proof.Consumer, played scenario.Scenario) {
	var ours *scenario.Result
	synctest.Test(t, func(t *testing.T) {
		var err error
		builtIn := scenario.Runner{Consumer: consumer, Options: []fakebroker.Option{fakebroker.InMemory()}, MaxQuiet: time.Hour}
		ours, err = builtIn.Run(context.Background(), trial.Scenario)
		must(t, err)
	})
	theirs, err := runner(consumer).Run(t.Context(), played)
	must(t, err)
	if want, got := verdictOf(ours, trial.Check), verdictOf(theirs, trial.Check); want != got {
		t.Errorf("on our coordinator: %s\non Kafka: %s\n%s", want, got, report(theirs, t.Name()))
	} else {
		t.Logf("%s, after %s on Kafka", got, theirs.History.End.Round(time.Second))
	}
}

// verdictOf leaves out which other checks a bug trips on the way, which varies from run to run.
func verdictOf(result *scenario.Result, check string) string {
	var blamed []string
	for _, violation := range result.Checks.Violations() {
		blamed = append(blamed, violation.Blame.String())
	}
	if slices.Sort(blamed); result.Verdict != assertions.Violated {
		return string(result.Verdict)
	}
	return fmt.Sprintf("%s is %s; blamed: %s", check, result.Checks.Outcome(check).Verdict, strings.Join(slices.Compact(blamed), ", "))
}
