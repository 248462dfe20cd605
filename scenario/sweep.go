package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// Sweep returns, for each request in a clean run, its scenario with each fault
// that can strike that request: every retriable error, a closed connection, a
// lost reply, a delay on either side of the session timeout, and the cluster
// changing at that moment.
//
// It sweeps these clients or, with none, the first that is not a built-in peer.
// Of requests that repeat, it takes the first few after each wait. The faults
// are optional, since another run may send other requests.
func Sweep(clean *Result, clients ...string) []Scenario {
	base := clean.Scenario
	if i := slices.IndexFunc(base.Clients, func(c Client) bool { return !c.Builtin }); len(clients) == 0 && i >= 0 {
		clients = []string{base.Clients[i].Name}
	}
	var swept []Scenario
	for _, at := range sweepPoints(clean, clients) {
		for _, f := range faultsAt(at, &base) {
			s := base
			f = f.At(at.api).Nth(at.nth).MayMiss().Named("swept")
			f.Match.Client = at.client
			s.Steps = slices.Insert(slices.Clone(base.Steps), at.step, Inject(f))
			s.Name = fmt.Sprintf("%s-step%d-%s-%s%d-%s", cmp.Or(base.Name, "sweep"), at.step+1, at.client, at.api, at.nth, label(f))
			swept = append(swept, s)
		}
	}
	return swept
}

// sweepPoint is a client's nth request of an API since a step began.
type sweepPoint struct {
	step   int
	client string
	api    history.API
	nth    int
}

func sweepPoints(clean *Result, clients []string) []sweepPoint {
	var points []sweepPoint
	counts, steps := map[sweepPoint]int{}, clean.Scenario.Steps
	for _, e := range clean.History.Events {
		step := sort.Search(len(clean.StepTimes), func(i int) bool { return clean.StepTimes[i] > e.At }) - 1
		if e.Exchange == nil || e.Exchange.Tester || !slices.Contains(clients, e.Client) || step < 0 || step >= len(steps) {
			continue
		}
		// Steps with no wait between them race with what they set going, so they
		// count as one, together with the waits that follow.
		for step > 0 && (steps[step].waits() || !steps[step-1].waits()) {
			step--
		}
		at := sweepPoint{step: step, client: e.Client, api: e.Exchange.API}
		counts[at]++
		if at.nth = counts[at]; at.nth <= sweepDepth(at.api) {
			points = append(points, at)
		}
	}
	return points
}

func sweepDepth(api history.API) int {
	switch {
	case api == history.APIJoinGroup, api == history.APISyncGroup, api == history.APIConsumerGroupHeartbeat:
		return 4
	case api == history.APIMetadata, RetriableErrors(api) != nil:
		return 2
	}
	return 0
}

func faultsAt(at sweepPoint, s *Scenario) []faults.Fault {
	c := newWorld(s).Client(at.client)
	topic, session := s.Topics[0].Name, time.Duration(c.SessionTimeout)
	if len(c.Topics) > 0 {
		topic = c.Topics[0]
	}
	all := []faults.Fault{
		faults.Close(""), faults.LoseReply(""),
		faults.Delay("", session/4), faults.Delay("", session*5/4), faults.Delay("", session*5/4).Afterwards(),
	}
	for _, err := range RetriableErrors(at.api) {
		all = append(all, failure("", topic, at.api, err))
	}
	switch at.api {
	case history.APIMetadata:
		return append(all, faults.AddPartitions(topic, 1).Afterwards(), faults.Leaderless(topic, 0).For(session/2))
	case history.APIFetch, history.APIListOffsets:
		return append(all, faults.MoveLeader(topic, 0), faults.Leaderless(topic, 0).For(session/2))
	}
	return append(all, faults.Expire(at.client), faults.Rebalance(c.Group), faults.MoveCoordinator(c.Group, session/8), faults.AddPartitions(topic, 1))
}

// label tells apart the faults at one point.
func label(f faults.Fault) string {
	text := f.Effect.Name()
	switch {
	case f.Effect.Error != 0:
		text = f.Effect.Error.String()
	case f.Effect.Delay != 0:
		text += "-" + f.Effect.Delay.String()
	}
	if f.Phase == faults.After {
		text += "-after"
	}
	return text
}

func (s Step) waits() bool { return s.Await != nil || s.Wait > 0 }
