package conform

import (
	"cmp"
	"slices"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// pace returns the timer that a case's durations stand for, and what that timer
// is in the files: the default of a scenario.
func (p *profile) pace(c Case) (timer, written time.Duration) {
	switch {
	case c.has("paced-by-session"):
		return p.session, 2 * time.Second
	case c.has("paced-by-heartbeat"):
		return p.heartbeat, 100 * time.Millisecond
	case c.has("paced-by-rebalance"):
		return cmp.Or(p.rebalance, p.session), 5 * time.Second
	case c.has("paced-by-commits"):
		// Longer than this and the stretched waits would outlast any request timeout.
		return min(cmp.Or(p.commit, time.Second), 2*time.Second), 100 * time.Millisecond
	}
	return 1, 1
}

// timings are the settings to hand the client: those offered or, where it keeps
// longer ones of its own, those, since the runner's patience follows them.
func (s *session) timings() scenario.Client {
	p, c := &s.client, s.offered()
	c.Protocol = p.protocol
	c.SessionTimeout = max(c.SessionTimeout, scenario.Duration(p.session))
	c.Heartbeat = max(c.Heartbeat, scenario.Duration(p.heartbeat))
	c.CommitInterval = max(c.CommitInterval, scenario.Duration(p.commit))
	return c
}

// fit returns the case as it is played against this client. The result stands on
// its own: saved and played again, it is judged in the same way.
func (s *session) fit(c Case) scenario.Scenario {
	fitted, usual, quick := c.Scenario, s.timings(), s.offered()
	d := &fitted.Defaults
	d.Protocol = cmp.Or(d.Protocol, usual.Protocol)
	if d.Protocol == usual.Protocol && d.Assignor == nil {
		d.Assignor = s.client.askFor
	}
	d.SessionTimeout, d.Heartbeat = max(d.SessionTimeout, usual.SessionTimeout), max(d.Heartbeat, usual.Heartbeat)
	d.RebalanceTimeout, d.CommitInterval = max(d.RebalanceTimeout, usual.RebalanceTimeout), max(d.CommitInterval, usual.CommitInterval)
	d.MetadataRefresh = max(d.MetadataRefresh, usual.MetadataRefresh)
	fitted.MaxPause = cmp.Or(scenario.Duration(s.MaxPause), fitted.MaxPause)
	fitted.Promises = s.promisesFor(c, *d)

	fitted.Clients = slices.Clone(c.Clients)
	for i := range fitted.Clients {
		if peer := &fitted.Clients[i]; peer.Builtin {
			peer.SessionTimeout, peer.Heartbeat = cmp.Or(peer.SessionTimeout, quick.SessionTimeout), cmp.Or(peer.Heartbeat, quick.Heartbeat)
			peer.Promises.Reset = history.ResetEarliest
		}
	}
	timer, written := s.client.pace(c)
	fitted.Tags = slices.DeleteFunc(slices.Clone(c.Tags), isPace)
	fitted.Steps = slices.Clone(c.Steps)
	for i, step := range fitted.Steps {
		step = stretched(step, float64(timer)/float64(written))
		switch {
		case step.Await == nil || fitted.Promises.Commits != history.CommitsNever:
		case step.Await.Step == faults.Committing:
			step.Await.Step = faults.Delivered
		case step.Await.Until == scenario.Drained:
			step.Await.Until = scenario.Stable
		}
		if step.Await != nil && !c.has(tagFatal) {
			step.Await.Timeout = cmp.Or(step.Await.Timeout, patience(fitted))
		}
		fitted.Steps[i] = step
	}
	return fitted
}

// patience outlasts the checks' longest bound, so that a fault that stands is not
// healed before a client that is stuck on it can be convicted.
func patience(s scenario.Scenario) scenario.Duration {
	const rounds, grace = 6, 2 * time.Second
	p := s.Promises
	return 3*s.Defaults.SessionTimeout + scenario.Duration(p.Backoff+p.MetadataRefresh+(rounds+1)*(p.Heartbeat+p.PollGap+max(p.Grace, grace)))
}

// promisesFor follows the timings that the case hands the client.
func (s *session) promisesFor(c Case, handed scenario.Client) history.Promises {
	p, own := s.client.promises, c.Promises
	p.Heartbeat = time.Duration(handed.Heartbeat)
	if p.Commits != history.CommitsNever {
		p.CommitInterval = max(p.CommitInterval, 2*time.Duration(handed.CommitInterval))
	}
	if p.MetadataRefresh > 0 {
		p.MetadataRefresh = max(p.MetadataRefresh, 2*time.Duration(handed.MetadataRefresh))
	}
	p.Grace, p.RequestTimeout = cmp.Or(p.Grace, own.Grace), cmp.Or(p.RequestTimeout, own.RequestTimeout)
	// Kafka's own assignors are known by name; any other is held to the same.
	p.StandardAssignor = true
	_ = p.Apply(s.Promises...) // Run has checked them.
	return p
}

// stretched returns a step, sharing nothing that it changes, with its durations multiplied.
func stretched(step scenario.Step, by float64) scenario.Step {
	durations := []*scenario.Duration{&step.Wait}
	if step.Await != nil {
		step.Await = new(*step.Await)
		durations = append(durations, &step.Await.Timeout)
	}
	if step.Inject != nil {
		step.Inject = new(*step.Inject)
		e := &step.Inject.Effect
		durations = append(durations, &step.Inject.Lasts, &e.Delay)
		if e.MoveCoordinator != nil {
			e.MoveCoordinator = new(*e.MoveCoordinator)
			durations = append(durations, &e.MoveCoordinator.Loading)
		}
		if e.RestartBroker != nil {
			e.RestartBroker = new(*e.RestartBroker)
			durations = append(durations, &e.RestartBroker.Down, &e.RestartBroker.Loading)
		}
	}
	for _, d := range durations {
		*d = scenario.Duration(time.Duration(float64(*d) * by).Round(time.Millisecond))
	}
	if step.Await != nil && step.Await.Optional && by > 1 {
		step.Await.Timeout = min(step.Await.Timeout, scenario.Duration(longestPace))
	}
	return step
}

// idleTime is a guess at how long a case sits and waits.
func (c Case) idleTime() (total scenario.Duration) {
	for _, step := range c.Steps {
		switch total += step.Wait; {
		case step.Inject != nil:
			total += step.Inject.Lasts + step.Inject.Effect.Delay
		case step.Await != nil && step.Await.Optional:
			total += step.Await.Timeout
		case len(step.Crash) > 0:
			total += c.Defaults.SessionTimeout
		}
	}
	return total + 2*c.Defaults.Heartbeat
}
