package history

import (
	"reflect"
	"slices"
	"time"
)

// runKey tells apart the runs on a connection, which members may share.
type runKey struct {
	api                   API
	client, group, member string
}

func keyOf(e *Event) runKey {
	return runKey{e.Exchange.API, e.Client, e.Group, e.Exchange.Request.Member}
}

// run is an idle exchange and its repeats. The first is stored at once, so that
// a history that is cut off loses only repeats.
type run struct {
	first       *Exchange
	repeats     *Event
	lastWritten time.Duration
}

// fold reports whether a finished exchange was taken into a run, and so needs
// no event of its own.
func (c *Conn) fold(p *Pending) bool {
	x := &p.exchange
	if !isFoldable(x.API) || c.closed {
		return false
	}
	key := keyOf(&p.event)
	current := c.runs[key]
	idle := isIdle(x)
	if current != nil && idle && current.absorb(p) {
		return true
	}
	if current != nil {
		c.endRun(current)
		delete(c.runs, key)
	}
	if idle {
		if c.runs == nil {
			c.runs = map[runKey]*run{}
		}
		c.runs[key] = &run{first: x, lastWritten: x.Written}
	}
	return false
}

func (r *run) absorb(p *Pending) bool {
	x := &p.exchange
	gap := p.event.At - r.lastWritten
	if p.afterNews && gap > PauseFloor || !isRepeat(r.first, x) {
		return false
	}
	if r.repeats == nil {
		// Watchers are about to see the original.
		r.repeats = copyExchange(&p.event)
		r.repeats.Exchange.Run = &Run{}
		gap = 0
	}
	stats := r.repeats.Exchange.Run
	*stats = Run{stats.Count + 1, p.event.At, x.Written, max(stats.MaxGap, gap)}
	r.lastWritten = x.Written
	return true
}

func (c *Conn) endRun(r *run) {
	if r.repeats != nil {
		c.recorder.keep(r.repeats)
	}
}

func (c *Conn) endRuns() {
	for _, r := range c.runs {
		c.endRun(r)
	}
	c.runs = nil
}

func isFoldable(api API) bool {
	return api == APIHeartbeat || api == APIConsumerGroupHeartbeat || api == APIFetch || api == APIMetadata
}

// isIdle reports whether an exchange went well and carried no records.
func isIdle(x *Exchange) bool {
	if !isFoldable(x.API) || x.Written == 0 || len(x.Faults) > 0 || x.Reply == nil || x.Reply.Error != 0 {
		return false
	}
	return !slices.ContainsFunc(x.Reply.Partitions, func(p PartitionData) bool {
		return p.Error != 0 || p.Log != nil && len(p.Log.Spans) > 0
	})
}

func isRepeat(a, b *Exchange) bool {
	if isBareHeartbeat(a) && isBareHeartbeat(b) {
		return a.Request.Generation == b.Request.Generation && a.Request.Instance == b.Request.Instance &&
			a.Reply.Generation == b.Reply.Generation && a.Reply.HeartbeatInterval == b.Reply.HeartbeatInterval
	}
	return reflect.DeepEqual(&a.Request, &b.Request) && reflect.DeepEqual(a.Reply, b.Reply)
}

// isBareHeartbeat spares the commonest request a deep comparison.
func isBareHeartbeat(x *Exchange) bool {
	return (x.API == APIHeartbeat || x.API == APIConsumerGroupHeartbeat) &&
		x.Request.Join == nil && x.Request.Owned == nil && x.Reply.Assigned == nil
}
