package fakebroker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/suggest"
)

// AwaitStable waits until a group has this many members, each has been sent its
// assignment, and no rebalance is under way. Zero waits for the last to go.
func (c *Cluster) AwaitStable(ctx context.Context, group string, members int) (err error) {
	defer explain(&err, fmt.Sprintf("wait for %q to be stable with %d members", group, members))
	return c.withState(group, c.await(ctx, isOfGroup(group), func(ctx context.Context) (bool, error) {
		return c.isStable(ctx, group, members)
	}))
}

// AwaitMembers is [Cluster.AwaitStable] for exactly these clients. The member
// that a crashed client left behind does not count as its restart.
func (c *Cluster) AwaitMembers(ctx context.Context, group string, clients ...string) (err error) {
	defer explain(&err, fmt.Sprintf("wait for %q to be stable with %q", group, clients))
	want := slices.Sorted(slices.Values(clients))
	return c.withState(group, c.await(ctx, isOfGroup(group), func(ctx context.Context) (bool, error) {
		if stable, err := c.isStable(ctx, group, len(want)); !stable {
			return false, err
		}
		state, err := c.group(ctx, group)
		if err != nil || !slices.EqualFunc(state.Members, want, func(m Member, client string) bool {
			return m.Client == client && !c.crashed.has(m.ID)
		}) {
			return false, err
		}
		return c.isStable(ctx, group, len(want)) // The members may have changed in between.
	}))
}

func (c *Cluster) isStable(ctx context.Context, group string, members int) (bool, error) {
	summary, err := c.front.Summary(ctx, group)
	return err == nil && summary.Members == members && (summary.Settled || members == 0), err
}

// AwaitDrained waits until a group has committed past every record in the
// topics that it reads. Transaction markers and aborted records do not count.
func (c *Cluster) AwaitDrained(ctx context.Context, group string) (err error) {
	defer explain(&err, fmt.Sprintf("wait for %q to commit every record", group))
	moves := func(e *history.Event) bool {
		return e.Topic != nil || isExchange(e, history.APIEndTxn) || e.Group == group && !isExchange(e, history.APIHeartbeat) && !isBareHeartbeat(e)
	}
	d := drain{cluster: c, group: group}
	if err = c.await(ctx, moves, d.isDone); err != nil && d.waiting != nil {
		err = fmt.Errorf("%w: %s is committed up to %d of %d", err, d.waiting.at, d.waiting.next, d.waiting.log.LastStable)
	}
	return c.withState(group, err)
}

func isBareHeartbeat(e *history.Event) bool {
	return isExchange(e, history.APIConsumerGroupHeartbeat) && (e.Exchange.Reply == nil || e.Exchange.Reply.Assigned == nil)
}

// drain remembers a record that is yet to be committed, so as not to read the
// log again at each commit.
type drain struct {
	cluster *Cluster
	group   string
	waiting *position
	record  int64
}

func (d *drain) isDone(ctx context.Context) (bool, error) {
	positions, err := d.cluster.positions(ctx, d.group)
	if err != nil {
		return false, err
	}
	for _, p := range positions {
		if behind, err := d.isBehind(ctx, p); behind || err != nil {
			return false, err
		}
	}
	d.waiting = nil
	return len(positions) > 0, nil
}

func (d *drain) isBehind(ctx context.Context, p position) (bool, error) {
	end := p.log.LastStable
	if d.waiting != nil && d.waiting.at == p.at && p.next <= d.record && d.record < end {
		d.waiting = &p
		return true, nil
	}
	// Outside transactions the last offset is a record, which settles it.
	for _, from := range []int64{max(p.next, end-1), p.next} {
		for r, err := range d.cluster.visible(ctx, p.at, from, end) {
			if err == nil {
				d.waiting, d.record = &p, r.Offset
			}
			return true, err
		}
	}
	return false, nil
}

// AwaitHits waits until a fault has fired n times.
func (c *Cluster) AwaitHits(ctx context.Context, fault *faults.Injected, n int) (err error) {
	defer explain(&err, fmt.Sprintf("wait for %d hits of fault %q", n, fault.Fault().Name))
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	for hit := fault.NextHit(); fault.Hits() < n; hit = fault.NextHit() {
		select {
		case <-hit:
		case <-c.closed.Done():
			return ErrClosed
		case <-ctx.Done():
			return fmt.Errorf("%w: it has had %d: %s", context.Cause(ctx), fault.Hits(), fault.Fault())
		}
	}
	return nil
}

// AwaitEvent returns an event that matches: the first in the history so far, or
// else the next. Match must not block, nor call the broker.
func (c *Cluster) AwaitEvent(ctx context.Context, match func(*history.Event) bool) (_ *history.Event, err error) {
	defer explain(&err, "wait for an event")
	var found atomic.Pointer[history.Event]
	see := func(e *history.Event) bool { return found.Load() == nil && match(e) && found.CompareAndSwap(nil, e) }
	searched := false
	err = c.await(ctx, see, func(context.Context) (bool, error) {
		if !searched {
			searched = true
			past := c.recorder.Snapshot().Events
			if i := slices.IndexFunc(past, match); i >= 0 {
				found.Store(past[i])
			}
		}
		return found.Load() != nil, nil
	})
	return found.Load(), err
}

// upstreamPoll is how often a wait looks again at a real cluster, which can
// change with no traffic to show it.
const upstreamPoll = 200 * time.Millisecond

// await asks isDone now, and again after each event that wakes. An error that a
// client would retry only counts as not done.
func (c *Cluster) await(ctx context.Context, wakes func(*history.Event) bool, isDone func(context.Context) (bool, error)) error {
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	woken := make(chan struct{}, 1)
	defer c.recorder.Watch(func(e *history.Event) {
		if wakes(e) {
			select {
			case woken <- struct{}{}:
			default:
			}
		}
	})()
	for start := time.Now(); ; {
		done, err := isDone(ctx)
		if done || err != nil && ctx.Err() == nil && !c.isPassing(err) {
			return err
		}
		var poll <-chan time.Time
		if c.upstream {
			poll = time.After(upstreamPoll)
		}
		select {
		case <-woken:
		case <-poll:
		case <-c.closed.Done():
			return ErrClosed
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return errors.Join(fmt.Errorf("gave up after %s: %w", time.Since(start).Round(time.Millisecond), context.Cause(ctx)), err)
		}
	}
}

func (c *Cluster) isPassing(err error) bool {
	return !errors.Is(err, ErrClosed) && (c.upstream || kerr.IsRetriable(err) || errors.Is(err, kerr.OffsetOutOfRange))
}

func isOfGroup(group string) func(*history.Event) bool {
	return func(e *history.Event) bool { return e.Group == group || e.Topic != nil }
}

func isCoordinators(e *history.Event) bool { return e.Coordinator != nil || e.Fault != nil }

// withState adds to a failed wait what the group looks like.
func (c *Cluster) withState(group string, waitErr error) error {
	if waitErr == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), readBackLimit)
	defer cancel()
	state, err := c.group(ctx, group)
	if err != nil {
		return waitErr
	}
	if names, err := c.front.Groups(ctx); err == nil && !slices.Contains(names, group) {
		return fmt.Errorf("%w\nthere is no group %q (%s)", waitErr, group, suggest.Hint(group, names))
	}
	return fmt.Errorf("%w\n%s", waitErr, state)
}
