// Package seam lets this module's tests put a wrong coordinator behind a broker,
// to show that the checks catch it. What it does is recorded as the
// coordinator's own doing, as no injected fault would be.
package seam

import (
	"sync"
	"time"

	"example.com/fakebroker/coordinator"
)

// Handler is [coordinator.Coordinator.Handle].
type Handler func(time.Time, coordinator.Request) coordinator.Output

var wrappers sync.Map

// Wrap has every broker that is started with this seed answer through wrap.
func Wrap(seed uint64, wrap func(*coordinator.Coordinator) Handler) { wrappers.Store(seed, wrap) }

// For returns the handler of a broker with this seed.
func For(seed uint64, core *coordinator.Coordinator) Handler {
	if wrap, found := wrappers.Load(seed); found {
		return wrap.(func(*coordinator.Coordinator) Handler)(core)
	}
	return core.Handle
}
