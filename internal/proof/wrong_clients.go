package proof

import (
	"slices"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/scenario"
)

// Trial is one wrong client under one protocol. Played with Wrong, the scenario
// must violate Check and blame the [Suspect]; played with [Trial.Twin], it must hold.
type Trial struct {
	// Name is the bug's and the protocol's, as in "skips-second-round/cooperative".
	Name     string
	Check    string
	Scenario scenario.Scenario
	Wrong    Consumer
}

// Twin returns the same consumer without its bug.
func (t Trial) Twin() Consumer { return Consumer{HoldUp: t.Wrong.HoldUp} }

// WrongClients returns every wrong client, under each protocol in which its bug can show.
func WrongClients() []Trial {
	var trials []Trial
	for _, w := range slices.Concat(stuckClients(), unsafeClients()) {
		for _, protocol := range w.protocols {
			name := w.name + "/" + string(protocol)
			trials = append(trials, Trial{name, w.check.Name, w.story.play(w.name, protocol), w.consumer})
		}
	}
	return trials
}

type wrongClient struct {
	name      string
	consumer  Consumer
	protocols []scenario.Protocol
	check     assertions.Check
	story     story
}

var (
	every       = []scenario.Protocol{scenario.Eager, scenario.Cooperative, scenario.KIP848}
	classic     = every[:2]
	cooperative = every[1:2]
	kip848      = every[2:]
)

func bug(b member.Bug) Consumer { return Consumer{Bug: b} }

// slowToRelease adds a client that takes 4 s, of the 5 s allowed, to give up partitions.
func slowToRelease(b member.Bug, client string) Consumer {
	return Consumer{b, map[string]time.Duration{client: 4 * time.Second}}
}

// stuckClients break the checks of progress and of pauses.
func stuckClients() []wrongClient {
	var (
		owned, members, kept = assertions.EveryPartitionGetsAnOwner(), assertions.RunningClientsAreMembers(), assertions.MembersAreNotLostInCalm()
		fetching, pauses     = assertions.OwnersKeepFetching(), assertions.PausesAreBounded()
		through              = history.Promises{FetchesThroughRebalances: true, PollGap: 200 * time.Millisecond}
		lastCommitFails      = steps(scenario.Start(Suspect), stable, scenario.Inject(failOnce(history.APIOffsetCommit)), scenario.Produce(topic, 8), drained)
		recordsDeleted       = alone(scenario.Stop(Suspect), scenario.Wait(time.Second), scenario.Inject(faults.AdvanceLogStart(topic, 1, -1)), scenario.Start(Suspect))
	)
	return []wrongClient{
		{"skips-second-round", bug(member.SkipsSecondRound), cooperative, owned, joined()},
		{"assigns-too-few", bug(member.AssignsTooFew), classic, owned, steps(scenario.Start(Suspect), scenario.Wait(time.Second), scenario.Start(peer))},
		{"ignores-new-partitions", bug(member.IgnoresNewPartitions), classic, owned, joined(scenario.Inject(faults.AddPartitions(topic, 1)))},
		{"caches-coordinator", bug(member.CachesCoordinator), every, members, joined(scenario.Inject(faults.MoveCoordinator(scenario.DefaultGroup, 0))).onBrokers(2)},
		{"gives-up-when-removed", bug(member.GivesUpWhenRemoved), every, members, joined(after(heartbeatsFail(3*time.Second), 3*time.Second)...)},
		{"silent-while-busy", bug(member.SilentWhileBusy), every, kept, backlog(drained)},
		{"never-lets-go", bug(member.NeverLetsGo), every, kept, joined(scenario.Wait(3 * time.Second))},
		{"drops-after-failed-lookup", bug(member.DropsAfterFailedLookup), every, fetching, lookupFails()},
		{"caches-leaders", bug(member.CachesLeaders), every, fetching, alone(scenario.Inject(faults.MoveLeader(topic, 1))).onBrokers(2)},
		{"ignores-out-of-range", bug(member.IgnoresOutOfRange), every, fetching, recordsDeleted},
		{"discards-batches", bug(member.DiscardsBatches), every, fetching, alone()},
		{"rejoins-at-each-refresh", bug(member.RejoinsAtEachRefresh), every, assertions.RebalancesStop(), joined(scenario.Wait(10 * time.Second))},
		{"halts-in-rebalance", slowToRelease(member.HaltsInRebalance, peer), cooperative, pauses, joined(after(faults.AddPartitions(topic, 1), 10*time.Second)...).promising(through)},
		{"halts-in-rebalance", slowToRelease(member.HaltsInRebalance, Suspect), kip848, pauses, joined(stable).promising(through)},
		{"halts-past-the-budget", slowToRelease(member.HaltsInRebalance, Suspect), every, pauses, joined(stable).pausingAtMost(2 * time.Second)},
		{"trusts-sent-commits", bug(member.TrustsSentCommits), every, assertions.CommitsCatchUp(), lastCommitFails},
	}
}

// unsafeClients break the checks of ownership and of commits.
func unsafeClients() []wrongClient {
	var (
		oneOwner, fetches = assertions.OneOwnerPerPartition(), assertions.OnlyTheOwnerFetches()
		rewind, skipped   = assertions.CommitsNeverRewind(), assertions.NoRecordsSkipped()
		expired           = joined(after(faults.Expire(Suspect), 5*time.Second)...)
		rareHeartbeats    = scenario.Client{Heartbeat: scenario.Duration(10 * time.Second), SessionTimeout: scenario.Duration(30 * time.Second), RebalanceTimeout: scenario.Duration(time.Minute)}
		rareCommits       = scenario.Client{CommitInterval: scenario.Duration(4 * time.Second)} // none falls between the first record and the peer's arrival
		slowCommit        = faults.Delay(Suspect, time.Second, history.APIOffsetCommit).Once()
	)
	return []wrongClient{
		{"assigns-twice", bug(member.AssignsTwice), classic, oneOwner, joined()},
		{"moves-in-one-round", bug(member.MovesInOneRound), cooperative, oneOwner, joined()},
		{"keeps-fetching-revoked", bug(member.KeepsFetchingRevoked), every, fetches, joined()},
		{"ignores-fencing", bug(member.IgnoresFencing), every, fetches, expired},
		{"ignores-refused-commits", bug(member.IgnoresRefusedCommits), classic, fetches, alone(after(faults.Expire(Suspect), 12*time.Second)...).with(rareHeartbeats)},
		{"fetches-without-heartbeats", bug(member.FetchesWithoutHeartbeats), every, fetches, joined(after(heartbeatsFail(8*time.Second), 8*time.Second)...)},
		{"handles-after-revoke", bug(member.HandlesAfterRevoke), every, fetches, backlog(scenario.Start(peer), drained)},
		{"commits-revoked", bug(member.CommitsRevoked), every, assertions.OnlyTheOwnerCommits(), joined()},
		{"retries-outdated-commit", bug(member.RetriesOutdatedCommit), every, rewind, alone(after(failOnce(history.APIOffsetCommit), time.Second)...)},
		{"abandons-slow-commit", bug(member.AbandonsSlowCommit), every, rewind, alone(after(slowCommit, 2*time.Second)...)},
		{"resumes-from-old-position", bug(member.ResumesFromOldPosition), every, rewind, joined(scenario.Stop(peer), scenario.Wait(3*time.Second)).with(scenario.Client{TimePerRecord: scenario.Duration(20 * time.Millisecond), RecordsPerPoll: 100})},
		{"resets-after-failed-lookup", bug(member.ResetsAfterFailedLookup), every, skipped, lookupFails()},
		{"commits-prefetched", bug(member.CommitsPrefetched), every, skipped, backlog(scenario.Crash(Suspect), scenario.Start(peer))},
		{"commits-one-too-many", bug(member.CommitsOneTooMany), every, skipped, alone(scenario.Stop(Suspect), scenario.Start(peer), scenario.Wait(time.Second))},
		{"repeats-work-after-handover", bug(member.SkipsCommitOnRevoke), every, assertions.RecordsAreProcessedOnce(), joined().with(rareCommits).promising(history.Promises{ProcessesOnce: true})},
		{"skips-commit-on-revoke", bug(member.SkipsCommitOnRevoke), every, assertions.CommitsCatchUp(), joined().with(rareCommits).promising(history.Promises{CommitsOnRevoke: true})},
	}
}
