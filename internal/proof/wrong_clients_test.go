package proof

import (
	"path"
	"slices"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// unseenOnTheWire are the bugs that only the application's own reports show.
var unseenOnTheWire = []string{"handles-after-revoke", "commits-prefetched", "repeats-work-after-handover", "skips-commit-on-revoke"}

func TestWrongClientsAreCaught(t *testing.T) {
	t.Parallel()
	for i, trial := range WrongClients() {
		t.Run(trial.Name, func(t *testing.T) {
			thinOut(t, i)
			result := play(t, trial.Wrong, trial.Scenario)
			requireCaught(t, result, trial.Check, assertions.Blame{Client: Suspect})
			requireHeld(t, play(t, trial.Twin(), trial.Scenario), trial.Check)

			checks := append(assertions.Defaults(), assertions.MaxPause(time.Duration(trial.Scenario.MaxPause)))
			wire := assertions.Run(withoutReports(t, result.History), checks...)
			if caught := wire.Outcome(trial.Check).Verdict == assertions.Violated; caught == slices.Contains(unseenOnTheWire, path.Dir(trial.Name)) {
				t.Errorf("with no reports from the application, caught is %t:\n%s", caught, wire)
			}
		})
	}
}

func withoutReports(t *testing.T, h *history.History) *history.History {
	bare, err := h.WithPromises("reports_processed=false")
	if err != nil {
		t.Fatal(err)
	}
	bare.Events = slices.DeleteFunc(bare.Events, func(e *history.Event) bool {
		return e.Act != nil && slices.Contains([]history.ActKind{history.Processed, history.Assigned, history.Revoked}, e.Act.Kind)
	})
	return bare
}

func TestEveryCheckIsTripped(t *testing.T) {
	// No party is to blame for a fault that missed, so that check fails a run as inconclusive.
	missed := play(t, Consumer{}, alone(scenario.Inject(faults.Close(peer))).play("missed", scenario.Eager))
	fired := assertions.FaultsFired().Name
	tripped := map[string]bool{fired: missed.Verdict == assertions.Inconclusive && missed.Checks.Outcome(fired).Verdict == assertions.Inconclusive}
	for _, trial := range WrongClients() {
		tripped[trial.Check] = true
	}
	for _, wrong := range wrongCoordinators() {
		tripped[wrong.check.Name] = true
	}
	for _, check := range assertions.Defaults() {
		if !tripped[check.Name] {
			t.Errorf("nothing trips %s", check.Name)
		}
	}
}
