package faults

import (
	"cmp"
	"fmt"
)

// ValidateUpstream says why the fault cannot be injected before a real cluster,
// or returns nil if it can.
func (f Fault) ValidateUpstream() error {
	switch e, when := &f.Effect, f.Match.When; {
	case cmp.Or(e.Expire, e.Fence, e.Rebalance) != nil || e.MoveCoordinator != nil || e.RestartBroker != nil || e.MoveLeader != nil:
		return fmt.Errorf("%s needs the built-in broker, and a real cluster is upstream", e.Name())
	case when != nil && when.Step.OfCoordinator():
		return fmt.Errorf("only the built-in coordinator shows the step %q, and a real cluster is upstream", when.Step)
	}
	return nil
}
