package proof

import (
	"testing"

	"example.com/fakebroker/assertions"
)

func TestWrongClientsAreCaught(t *testing.T) {
	for _, trial := range WrongClients() {
		t.Run(trial.Name, func(t *testing.T) {
			t.Parallel()
			requireCaught(t, play(t, trial.Wrong, trial.Scenario), trial.Check, assertions.Blame{Client: Suspect})
			requireHeld(t, play(t, trial.Twin(), trial.Scenario), trial.Check)
		})
	}
}

func TestEveryCheckIsTripped(t *testing.T) {
	tripped := map[string]bool{assertions.FaultsFired().Name: true} // TestMisspeltFaultInGo leaves it inconclusive
	for _, trial := range WrongClients() {
		tripped[trial.Check] = true
	}
	for _, wrong := range wrongCoordinators() {
		tripped[wrong.check.Name] = true
	}
	for _, check := range assertions.Defaults() {
		if !tripped[check.Name] {
			t.Errorf("no wrong client or coordinator is meant for %s", check.Name)
		}
	}
}
