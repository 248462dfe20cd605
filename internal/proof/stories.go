package proof

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

const topic = "orders"

// story is a scenario for the suspect and a peer, with short timings.
type story scenario.Scenario

var stable, drained = scenario.Await(scenario.Stable), scenario.Await(scenario.Drained)

// alone has the suspect read a steady stream of records, and goes on from there.
func alone(steps ...scenario.Step) story {
	return story{
		Topics:  []scenario.Topic{{Name: topic, Partitions: 4}},
		Clients: []scenario.Client{{Name: Suspect}, {Name: peer}},
		Steps:   slices.Concat([]scenario.Step{scenario.Start(Suspect), stable, scenario.ProduceSteadily(topic, 40), scenario.Wait(time.Second)}, steps),
	}
}

// joined is [alone] until the peer joins and takes its share.
func joined(steps ...scenario.Step) story {
	return alone(append([]scenario.Step{scenario.Start(peer), scenario.Wait(4 * time.Second)}, steps...)...)
}

// steps is a story with no set opening.
func steps(all ...scenario.Step) story {
	s := alone()
	s.Steps = all
	return s
}

// with gives both clients these settings.
func (s story) with(settings scenario.Client) story { s.Defaults = settings; return s }

func (s story) promising(promises history.Promises) story { s.Promises = promises; return s }

func (s story) onBrokers(n int) story { s.Brokers = n; return s }

func (s story) pausingAtMost(d time.Duration) story { s.MaxPause = scenario.Duration(d); return s }

func (s story) play(name string, protocol scenario.Protocol) scenario.Scenario {
	s.Name, s.Defaults.Protocol = name, protocol
	return scenario.Scenario(s)
}

func after(f faults.Fault, wait time.Duration) []scenario.Step {
	return []scenario.Step{scenario.Inject(f), scenario.Wait(wait)}
}

func failOnce(api history.API) faults.Fault {
	return faults.Fail(Suspect, kerr.CoordinatorLoadInProgress, api).Once()
}

// heartbeatsFail keeps the suspect's session from being renewed, and leaves its connections alone.
func heartbeatsFail(d time.Duration) faults.Fault {
	return faults.Fault{
		Match:  faults.Match{Client: Suspect, Step: faults.Heartbeating},
		Effect: faults.Effect{Error: history.ErrorCode(kerr.CoordinatorNotAvailable.Code)},
	}.For(d)
}

// lookupFails restarts the suspect behind a backlog, and fails its first OffsetFetch.
func lookupFails() story {
	const name = "lookup-fails"
	return alone(scenario.Stop(Suspect), scenario.Wait(time.Second), scenario.Inject(failOnce(history.APIOffsetFetch).Named(name)),
		scenario.Start(Suspect), scenario.AwaitHit(name), scenario.Wait(time.Second))
}

// slowly is an application that takes 50 ms over each of up to 100 records.
var slowly = scenario.Client{TimePerRecord: scenario.Duration(50 * time.Millisecond), RecordsPerPoll: 100}

// backlog has the suspect in the middle of a batch that takes it 5 s.
func backlog(then ...scenario.Step) story {
	opening := []scenario.Step{scenario.Produce(topic, 100), scenario.Start(Suspect), stable, scenario.Wait(time.Second)}
	return steps(append(opening, then...)...).with(slowly)
}
