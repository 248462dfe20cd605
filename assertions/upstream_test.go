package assertions_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// behindAProxy tells the rest of a story once a and b have a partition each.
func behindAProxy(kip848 bool, rest func(s *story, a, b *actor)) func(*story, *actor, *actor) {
	return func(s *story, a, b *actor) {
		if s.h.Header.Upstream = true; kip848 {
			a.beat(nil, 2, parts(0))
			b.beat(nil, 2, parts(1))
			s.wait(200 * ms)
		} else {
			settled(s, a, b)
		}
		rest(s, a, b)
	}
}

func TestEvictionsBehindAProxy(t *testing.T) {
	silentFor := func(d time.Duration) func(*story, *actor, *actor) {
		return func(s *story, _, b *actor) {
			b.beats = false
			s.wait(d)
			b.heartbeat(kerr.UnknownMemberID)
			s.wait(sec)
		}
	}
	ignoresARoundFor := func(d time.Duration) func(*story, *actor, *actor) {
		return func(s *story, a, b *actor) {
			b.beats = false
			joined := a.gets(0, 1)
			for until := s.now + d; s.now < until; s.wait(500 * ms) {
				b.heartbeat(kerr.RebalanceInProgress)
			}
			s.round(joined)
			s.wait(sec)
		}
	}
	keepsAPartitionFor := func(d time.Duration) func(*story, *actor, *actor) {
		return func(s *story, _, b *actor) {
			b.beat(nil, 2, parts())
			s.wait(d)
			b.beats = false
			b.heartbeat(kerr.UnknownMemberID)
			s.wait(sec)
		}
	}
	losesAPartitionAfter := func(d time.Duration) func(*story, *actor, *actor) {
		return func(s *story, a, b *actor) {
			b.beat(nil, 2, parts())
			s.wait(d)
			b.beats = false
			a.beat(nil, 3, parts(0, 1))
			b.heartbeat(kerr.UnknownMemberID)
			s.wait(sec)
		}
	}
	tellTales(t, assertions.MembersAreNotLostInCalm(), []tale{
		{name: "never revokes, and the next owner hears first", want: "b", says: "rebalance timer", tell: behindAProxy(true, losesAPartitionAfter(time.Minute))},
		{name: "removed while it revokes, and the next owner hears first", want: held, tell: behindAProxy(true, losesAPartitionAfter(5*sec))},
		{name: "silent for a session", want: "b", says: "session timer", tell: behindAProxy(false, silentFor(sec))},
		{name: "silent for a KIP-848 session", want: "b", says: "session timer", tell: behindAProxy(true, silentFor(sec))},
		{name: "removed sooner", want: held, tell: behindAProxy(false, silentFor(800*ms))},
		{name: "never rejoins", want: "b", says: "rebalance timer", tell: behindAProxy(false, ignoresARoundFor(time.Minute))},
		{name: "removed early in a round", want: held, tell: behindAProxy(false, ignoresARoundFor(5*sec))},
		{name: "never revokes", want: "b", says: "rebalance timer", tell: behindAProxy(true, keepsAPartitionFor(time.Minute))},
		{name: "removed while it revokes", want: held, tell: behindAProxy(true, keepsAPartitionFor(5*sec))},
		{name: "its heartbeats queue behind a slow commit", want: held, tell: behindAProxy(false, func(s *story, _, b *actor) {
			b.beats = false
			commit := b.commit(1, 5)
			s.wait(sec)
			s.answer(commit, *commit.Exchange.Reply)
			b.heartbeat(kerr.UnknownMemberID)
			s.wait(sec)
		})},
	})
}

// Kafka held a join until a dead follower was dropped, and evicted its member meanwhile.
func TestALateAnswerMayBeForAnEarlierStay(t *testing.T) {
	tellTales(t, assertions.OneOwnerPerPartition(), []tale{{name: "rejoined before the answer", want: held, tell: func(s *story, a, b *actor) {
		s.h.Header.Upstream = true
		join := history.Request{Member: a.member, Owned: parts(), Join: &history.Join{RebalanceTimeout: time.Minute, Topics: []string{"t"}}}
		ask := func() *history.Event { return a.send(history.APIConsumerGroupHeartbeat, join) }
		first, second, third := ask(), ask(), ask()
		s.answer(first, history.Reply{Member: a.member, Generation: 2, Assigned: parts(0, 1)})
		s.answer(second, history.Reply{Member: a.member, Generation: 3, Assigned: parts(0, 1)})
		b.beat(nil, 4, parts(0, 1))
		s.answer(third, history.Reply{Member: a.member, Generation: 5, Assigned: parts()})
		a.serverSide, a.generation = true, 5
		a.heartbeat(nil)
	}}})
}

// Answers that Kafka held back together come out in any order.
func TestAnAnswerMayBeOvertakenByALaterEpoch(t *testing.T) {
	overtaken := func(meanwhile, afterwards func(b *actor)) func(*story, *actor, *actor) {
		return func(s *story, a, b *actor) {
			s.h.Header.Upstream = true
			join := history.Request{Member: b.member, Owned: parts(), Join: &history.Join{RebalanceTimeout: time.Minute, Topics: []string{"t"}}}
			early := b.send(history.APIConsumerGroupHeartbeat, join)
			meanwhile(b)
			a.beat(nil, 4, parts(0, 1))
			s.answer(early, history.Reply{Member: b.member, Generation: 2, Assigned: parts(0, 1)})
			b.serverSide, b.generation = true, 2
			a.heartbeat(nil)
			afterwards(b)
		}
	}
	nothing, stays := func(*actor) {}, func(b *actor) { b.heartbeat(nil) }
	tellTales(t, assertions.OneOwnerPerPartition(), []tale{
		{name: "its member was evicted", want: held, tell: overtaken(nothing, func(b *actor) { b.heartbeat(kerr.UnknownMemberID) })},
		{name: "its member had joined again", want: held, tell: overtaken(func(b *actor) { b.beat(nil, 2, parts()) }, stays)},
		{name: "its member stays", want: coordinator, tell: overtaken(nothing, stays)},
	})
}

func TestAClientAtTheWrongBrokerIsNoOutage(t *testing.T) {
	refusedByCoordinator := func(looks bool) func(*story, *actor, *actor) {
		return behindAProxy(false, func(s *story, a, b *actor) {
			b.halt()
			s.round(a.gets(0, 1))
			for range 100 {
				if s.answer(b.join(), history.Reply{Error: code(kerr.NotCoordinator)}); looks {
					b.exchange(history.APIFindCoordinator, history.Request{}, history.Reply{})
				}
				s.wait(100 * ms)
			}
		})
	}
	tellTales(t, assertions.RunningClientsAreMembers(), []tale{
		{name: "never looks for the coordinator", want: "b", tell: refusedByCoordinator(false)},
		{name: "is sent there again and again", want: inconclusive, tell: refusedByCoordinator(true)},
	})
	refusedByLeader := func(leader int32) func(*story, *actor, *actor) {
		return behindAProxy(false, func(s *story, _, b *actor) {
			clear(b.positions)
			s.produce(1, 1)
			s.topic(history.TopicChange{Kind: history.LeaderChanged, Incarnation: 1, Partition: 1, Leader: leader})
			for range 100 {
				refusal := &b.fetch(1, 10).Exchange.Reply.Partitions[0]
				refusal.Error, refusal.Log = code(kerr.NotLeaderForPartition), nil
				s.wait(100 * ms)
			}
		})
	}
	tellTales(t, assertions.OwnersKeepFetching(), []tale{
		{name: "keeps to the old leader", want: "b", tell: refusedByLeader(1)},
		{name: "the leader itself refuses", want: inconclusive, tell: refusedByLeader(0)},
	})
}

func TestAnEvictionThatOnlyTheNextOwnerShows(t *testing.T) {
	turnedAway := func(comesBack bool) func(*story, *actor, *actor) {
		return behindAProxy(true, func(s *story, a, b *actor) {
			b.beats = false
			clear(b.positions)
			for i := range 100 {
				if i == 10 {
					a.beat(nil, 3, parts(0, 1))
				}
				if i == 11 && comesBack {
					b.heartbeat(kerr.UnknownMemberID)
					b.generation = 0
					b.beat(nil, 4, parts())
					s.wait(10 * sec)
					return
				}
				b.heartbeat(kerr.NotCoordinator)
				s.wait(100 * ms)
			}
		})
	}
	tellTales(t, assertions.RunningClientsAreMembers(), []tale{
		{name: "keeps to the old coordinator", want: "b", tell: turnedAway(false)},
		{name: "joins again", want: held, tell: turnedAway(true)},
	})
}

func TestARejoinThatNothingCalledForIsNoEviction(t *testing.T) {
	tellTales(t, assertions.RebalancesStop(), []tale{{name: "rejoins all the time", want: "b", tell: behindAProxy(true, func(s *story, _, b *actor) {
		for range 20 {
			b.generation = 0
			b.beat(nil, 2, parts(1))
			s.wait(200 * ms)
		}
	})}})
}

func TestSlowCommitsExplainNoRounds(t *testing.T) {
	commitsTaking := func(latency time.Duration) func(*story, *actor, *actor) {
		return behindAProxy(false, func(s *story, a, b *actor) {
			for range 20 {
				for range 5 {
					commit := b.commit(1, 10)
					s.now += latency
					s.answer(commit, *commit.Exchange.Reply)
				}
				s.round(a.gets(0), b.gets(1))
			}
		})
	}
	tellTales(t, assertions.RebalancesStop(), []tale{
		{name: "a busy cluster", want: "a", tell: commitsTaking(45 * ms)},
		{name: "a stalled one", want: held, tell: commitsTaking(500 * ms)},
	})
}

func TestARewindBehindAProxyNeedsNoLookup(t *testing.T) {
	takesOver := func(err *kerr.Error) func(*story, *actor, *actor) {
		return behindAProxy(false, func(s *story, a, b *actor) {
			b.commitGetting(err, 1, 9)
			b.leave("")
			s.round(a.gets(0, 1))
			a.commit(1, 4)
		})
	}
	tellTales(t, assertions.CommitsNeverRewind(), []tale{
		{name: "below an acknowledged commit", want: "a", tell: takesOver(nil)},
		{name: "below one that timed out", want: held, tell: takesOver(kerr.RequestTimedOut)},
	})
}

func TestWaitsForCommitsAddUp(t *testing.T) {
	commitsTaking := func(latency time.Duration) func(*story, *actor, *actor) {
		return behindAProxy(false, func(s *story, _, b *actor) {
			clear(b.positions)
			s.produce(1, 1)
			for range 20 {
				commit := b.commit(1, 10)
				s.now += latency
				s.answer(commit, *commit.Exchange.Reply)
				s.now += 50*ms - latency
			}
			b.positions[1] = 10
			s.wait(100 * ms)
		})
	}
	tellTales(t, assertions.OwnersKeepFetching(), []tale{
		{name: "the cluster takes the time", want: held, tell: commitsTaking(45 * ms)},
		{name: "the client takes the time", want: "b", tell: commitsTaking(5 * ms)},
	})
}

func TestACommitPastTheEndBehindAProxy(t *testing.T) {
	commits := func(offsets ...int64) func(*story, *actor, *actor) {
		return behindAProxy(false, func(_ *story, a, b *actor) {
			a.commit(0, 10)
			for _, offset := range offsets {
				b.commit(1, offset)
			}
		})
	}
	tellTales(t, assertions.NoRecordsSkipped(), []tale{
		{name: "up to the end", want: held, tell: commits(5, 10)},
		{name: "one too many", want: "b", says: "last seen to end at 10", tell: commits(5, 11)},
		{name: "in its first commit", want: "b", says: "last seen to end at 10", tell: commits(11)},
		{name: "another producer wrote on", want: held, tell: behindAProxy(false, func(s *story, _, b *actor) {
			b.commit(1, 5)
			s.end[1] = 20
			s.wait(100 * ms)
			b.commit(1, 20)
		})},
		{name: "it repeats what the cluster had stored", want: held, tell: behindAProxy(false, func(_ *story, a, b *actor) {
			a.commit(0, 10)
			b.read(1, 50)
			b.commit(1, 50)
		})},
	})
}
