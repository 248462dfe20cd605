//go:build synctests

package wire

import (
	"testing"
	"testing/synctest"
)

func TestFranzGoGroupInABubble(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) { playGroup(t, r, protocol) })
			bubble(t, Config{Brokers: 2}, func(_ *testing.T, r *rig) { playClusterFaults(r, protocol) })
		})
	}
}

// Without this package's init, the second bubble ends the process.
func TestFranzGoCanBeClosedAsItIsAssignedInOneBubbleAfterAnother(t *testing.T) {
	for range 2 {
		synctest.Test(t, func(t *testing.T) { check(t, closeConsumerAsItIsAssigned()) })
	}
}
