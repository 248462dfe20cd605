package fakebroker_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// docs/from-kfake.md shows this test.
func TestMovedFromKfake(t *testing.T) {
	t.Parallel()
	b := fakebroker.Start(t, fakebroker.Brokers(3), fakebroker.Topic("payments", 6)) // was kfake.NewCluster and Close
	startMyConsumer(t, b.Client("worker").Addrs())                                   // was ListenAddrs
	b.AwaitStable(t, "billing", 1)                                                   // was WaitGroupStable

	b.Inject(t, faults.Fail("worker", kerr.NotCoordinator, history.APIOffsetCommit).Once()) // was ControlKey
	b.Produce(t, "payments", fakebroker.Values("a", "b", "c")...)
	b.AwaitDrained(t, "billing")
	assertions.Require(t, b.History(), assertions.Defaults()...)
}
