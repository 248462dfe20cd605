package proof

import (
	"math"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/seam"
	"example.com/fakebroker/scenario"
)

type wrongCoordinator struct {
	name      string
	flaw      func(*flawed)
	protocols []scenario.Protocol
	check     assertions.Check
	story     story
	clients   Consumer
}

func wrongCoordinators() []wrongCoordinator {
	var (
		oneOwner, stale = assertions.OneOwnerPerPartition(), assertions.StaleCommitsAreRefused()
		survive, owned  = assertions.AcknowledgedCommitsSurvive(), assertions.EveryPartitionGetsAnOwner()
		correct         = Consumer{}

		// The suspect times out on a commit, which arrives when it is no longer entitled to it.
		lateCommit = func(then ...scenario.Step) story {
			held := faults.Hold(Suspect, history.APIOffsetCommit).Named("late").Once()
			steps := append([]scenario.Step{scenario.Inject(held), scenario.AwaitHit("late")}, then...)
			return alone(append(steps, scenario.Wait(4*time.Second), stable, scenario.Remove("late"), scenario.Wait(time.Second))...).
				with(scenario.Client{RequestTimeout: scenario.Duration(500 * time.Millisecond)})
		}
		replaced = lateCommit(scenario.Crash(Suspect), scenario.Start(Suspect))
		failover = alone(scenario.Stop(Suspect), scenario.Inject(faults.MoveCoordinator(scenario.DefaultGroup, 0)), scenario.Start(Suspect)).onBrokers(2)
		restart  = alone(scenario.Stop(Suspect), scenario.Wait(time.Second), scenario.Start(Suspect), scenario.Wait(time.Second))
		expired  = steps(scenario.Start(Suspect), stable, scenario.Inject(faults.Expire(Suspect).At(history.APIOffsetCommit)), scenario.Produce(topic, 8), scenario.Wait(time.Second))
	)
	replaced.Defaults.Static, replaced.Expect.MayExit = true, []string{Suspect}
	return []wrongCoordinator{
		{"does-not-wait-for-revocation", (*flawed).skipRevocation, kip848, oneOwner, joined(stable), slowToRelease(0, Suspect)},
		{"sends-all-the-same-assignment", (*flawed).copyAssignment, classic, oneOwner, joined(), correct},
		{"accepts-an-old-generation", (*flawed).ignoreGeneration, every, stale, lateCommit(scenario.Start(peer)), correct},
		{"accepts-a-removed-member", (*flawed).ignoreMember, every, stale, lateCommit(scenario.Wait(time.Second), scenario.Restart(Suspect)), correct},
		{"accepts-a-replaced-instance", (*flawed).ignoreMember, classic, stale, replaced, correct},
		{"replies-before-it-is-durable", (*flawed).commitLazily, every, survive, failover, correct},
		{"drops-part-of-a-commit", (*flawed).dropLastPartition, every, survive, restart, correct},
		{"stores-a-refused-commit", (*flawed).storeRefused, every, survive, expired, correct},
		{"forgets-an-empty-group", (*flawed).forgetWhenEmpty, every, survive, restart, correct},
		{"invents-an-offset", (*flawed).inventOffset, every, assertions.NoRecordsSkipped(), restart, correct},
		{"rebalances-for-no-reason", (*flawed).rebalanceAtWill, every, assertions.RebalancesStop(), joined(scenario.Wait(20 * time.Second)), correct},
		{"never-answers-a-join", (*flawed).ignorePeer, every, assertions.RunningClientsAreMembers(), joined(), correct},
		{"withholds-a-partition", (*flawed).withholdPartition, every, owned, steps(scenario.Start(Suspect), scenario.Produce(topic, 8)), correct},
		{"never-expires-a-member", (*flawed).keepTheDead, every, owned, joined(scenario.Crash(peer)), correct},
		{"expires-a-live-member", (*flawed).expireTheLiving, every, assertions.MembersAreNotLostInCalm(), joined(scenario.Wait(3 * time.Second)), correct},
	}
}

func TestWrongCoordinatorsAreCaught(t *testing.T) {
	t.Parallel()
	for i, wrong := range wrongCoordinators() {
		seed := math.MaxUint64 - uint64(i)
		seam.Wrap(seed, func(core *coordinator.Coordinator) seam.Handler {
			return (&flawed{core: core, flaw: wrong.flaw}).handle
		})
		for j, protocol := range wrong.protocols {
			t.Run(wrong.name+"/"+string(protocol), func(t *testing.T) {
				thinOut(t, i+j)
				s := wrong.story.play(wrong.name, protocol)
				requireHeld(t, play(t, wrong.clients, s), wrong.check.Name)
				s.Seed = seed
				requireCaught(t, play(t, wrong.clients, s), wrong.check.Name, assertions.Blame{Coordinator: true})
			})
		}
	}
}
