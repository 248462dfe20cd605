package scenario_test

import (
	"testing"

	"example.com/fakebroker/scenario"
)

func TestScenariosForARealClusterNeedNoBuiltInBroker(t *testing.T) {
	for _, upstream := range []bool{false, true} {
		injected, refused := 0, 0
		for s := range (scenario.Generator{Upstream: upstream}).Scenarios() {
			for _, step := range s.Steps {
				if step.Inject == nil {
					continue
				}
				if injected++; step.Inject.ValidateUpstream() != nil {
					refused++
				}
			}
		}
		if injected == 0 || upstream != (refused == 0) {
			t.Errorf("with Upstream %t, a real cluster would refuse %d of %d faults", upstream, refused, injected)
		}
	}
}
