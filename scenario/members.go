package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// each passes over the clients that have ended by themselves.
func (p *play) each(names []string, do func(*instance) error) error {
	for _, name := range names {
		if in := p.instances[name]; in.running() {
			if err := do(in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *play) start(ctx context.Context, names []string) error {
	starting := map[string]*instance{}
	for _, name := range names {
		in, err := p.newInstance(p.world.Client(name))
		if err != nil {
			return err
		}
		starting[name] = in
	}
	stopWatching := p.watchForContact(starting)
	for _, name := range names {
		p.launch(starting[name])
	}
	if p.unreachable() {
		return nil // The watch ends with the cluster.
	}
	defer stopWatching()
	limit := cmp.Or(p.ConnectTimeout, 20*time.Second)
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	for _, name := range names {
		select {
		case <-starting[name].connected:
		case <-starting[name].ended:
			if err := starting[name].failure; err != nil {
				return err
			}
		case <-deadline.C:
			return p.neverConnected(starting[name], limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *play) neverConnected(in *instance, limit time.Duration) error {
	cure := "it must connect to env.Addrs"
	switch {
	case in.child != nil:
		cure = "it must connect to {bootstrap}, or to $FAKEBROKER_BOOTSTRAP"
	case p.VirtualTime != nil:
		cure = "in virtual time it must connect through env.Dial; for real time, leave Runner.VirtualTime unset"
	}
	return fmt.Errorf("client %q sent no request in %s (%s)%s", in.client.Name, limit, cure, in.printed())
}

// watchForContact closes each instance's connected at its first request.
func (p *play) watchForContact(starting map[string]*instance) (stop func()) {
	since, contacts := p.cluster.Now(), map[string]func(){}
	for name, in := range starting {
		contacts[name] = sync.OnceFunc(func() { close(in.connected) })
	}
	return p.cluster.Watch(func(e *history.Event) {
		heard := e.Exchange != nil || e.Fault != nil && e.Fault.Exchange != 0
		if contact := contacts[e.Client]; contact != nil && heard && e.At > since {
			contact()
		}
	})
}

// unreachable reports whether a fault may keep a new client from being heard.
func (p *play) unreachable() bool {
	return slices.ContainsFunc(p.cluster.Faults(), func(in *faults.Injected) bool { return in.Fault().Effect.Isolate != nil && in.Hits() > 0 })
}

func (p *play) consumerFor(c Client) Consumer {
	if c.Builtin || p.Consumer == nil {
		return Builtin{}
	}
	return p.Consumer
}

func (p *play) newInstance(c Client) (*instance, error) {
	endpoint, err := p.cluster.Client(c.Name)
	if err != nil {
		return nil, err
	}
	in := &instance{
		play: p, client: c, endpoint: endpoint, promises: filled(c.Promises, p.scenario.Promises),
		connected: make(chan struct{}), killed: make(chan struct{}), ended: make(chan struct{}),
		random: rand.New(rand.NewPCG(p.scenario.Seed, uint64(len(p.everyone)))),
	}
	if !c.Builtin {
		in.promises = filled(p.Promises, in.promises)
	}
	if in.child, _ = p.consumerFor(c).(childProcess); in.child == nil {
		return in, nil
	}
	if p.VirtualTime != nil {
		return nil, errors.New("a child process cannot run in virtual time; leave Runner.VirtualTime unset")
	}
	return in, in.readPlaceholders()
}

// readPlaceholders learns from a command's arguments what it follows.
func (in *instance) readPlaceholders() error {
	c, takes := in.client, in.child.takes
	switch {
	case c.Pattern != "" && (takes("topic") || takes("topics")) && !takes("pattern"):
		return fmt.Errorf("%w: client %q subscribes by pattern, and the command takes no {pattern}", ErrUnsupported, c.Name)
	case len(c.Topics) > 1 && takes("topic") && !takes("topics"):
		return fmt.Errorf("%w: client %q reads several topics, and the command takes no {topics}", ErrUnsupported, c.Name)
	}
	if takes("metadata_refresh_ms") {
		in.promises.MetadataRefresh = cmp.Or(in.promises.MetadataRefresh, time.Duration(c.MetadataRefresh))
	}
	if takes("commit_interval_ms") {
		in.promises.CommitInterval = cmp.Or(in.promises.CommitInterval, time.Duration(c.CommitInterval))
	}
	return nil
}

func (p *play) launch(in *instance) {
	c := in.client
	p.instances[c.Name], p.everyone = in, append(p.everyone, in)
	in.report(history.Act{Kind: history.Started, Topics: c.Topics, Pattern: c.Pattern, InProcess: in.child == nil, Promises: new(in.promises)})
	var ctx context.Context
	ctx, in.askToStop = context.WithCancel(context.Background())
	go in.live(ctx, p.consumerFor(c), newEnv(c, in))
}

func (p *play) stop(ctx context.Context, names []string) error {
	if err := p.each(names, (*instance).beginStop); err != nil {
		return err
	}
	limit := p.patience()
	wait, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return p.each(names, func(in *instance) error {
		select {
		case <-in.ended:
			return nil
		case <-wait.Done():
		}
		if ctx.Err() == nil && !p.injected {
			p.trouble(StopTimedOut, "client %q was still running %s after it was asked to stop, and was killed%s", in.client.Name, limit, in.printed())
		}
		return cmp.Or(context.Cause(ctx), in.crash())
	})
}

func (p *play) restart(ctx context.Context, names []string) error {
	if err := p.stop(ctx, names); err != nil {
		return err
	}
	return p.start(ctx, names)
}

func (p *play) resubscribe(ctx context.Context, name string) error {
	in, to := p.instances[name], p.world.Client(name)
	change := in.resubscribe.Load()
	if change == nil || to.Pattern != "" || !in.running() {
		return p.restart(ctx, []string{name})
	}
	err := in.unblock()
	in.report(history.Act{Kind: history.Subscribed, Topics: to.Topics})
	(*change)(to.Topics)
	return err
}

// endEveryone kills children, and gives the rest a moment to leave, since many
// a library closes slowly once it is cut off.
func (p *play) endEveryone() {
	for _, in := range p.everyone {
		if in.running() && in.child == nil {
			_ = in.beginStop()
		} else if in.running() {
			_ = in.crash()
		}
	}
	leaveBy := time.Now().Add(time.Duration(p.timings.RequestTimeout))
	for _, in := range p.everyone {
		if in.running() && !receive(in.ended, time.Until(leaveBy)) {
			_ = in.crash()
		}
	}
	// A function that never returns cannot be made to; a killed child always ends.
	endBy := time.Now().Add(p.patience())
	for _, in := range p.everyone {
		receive(in.ended, time.Until(endBy))
		in.askToStop()
	}
}
