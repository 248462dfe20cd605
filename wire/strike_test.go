package wire

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

const commitAPI = history.APIOffsetCommit

func TestDelayBeforeAndAfter(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		for _, tc := range []struct {
			fault     faults.Fault
			meanwhile int64
		}{{faults.Delay("a", time.Second, commitAPI).Once(), -1}, {faults.Delay("a", time.Second, commitAPI).Once().Afterwards(), 5}} {
			r.inject(tc.fault)
			began := time.Now()
			reply := c.post(commitRequest(5, 1))
			r.dial("b").commit(1, 0)
			equal(t, "another client's wait", time.Since(began), 0)
			synctest.Wait()
			equal(t, "the offset during the delay", r.offset(1), tc.meanwhile)
			must(reply())
			equal(t, "the wait", time.Since(began), time.Second)
			c.commit(4, 1)
		}
	})
}

func TestAHeldCommitLandsAfterItsConnectionClosed(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		first, hold := r.dial("a"), r.inject(faults.Hold("a", commitAPI).Once())
		first.post(commitRequest(5, 0))
		time.Sleep(time.Second)
		first.Close()
		r.dial("a").commit(9, 0)
		time.Sleep(time.Second)
		equal(t, "the offset before the release", r.offset(0), 9)
		hold.Release()
		synctest.Wait()
		equal(t, "the offset after it", r.offset(0), 5)

		held := r.exchanges(commitAPI)[0]
		if held.Written != 0 || held.Applied < 2*time.Second || held.Abandoned == 0 || len(held.Faults) != 1 {
			t.Errorf("the held commit was recorded as %+v", held)
		}
		left := events(r, func(e *history.Event) *time.Duration {
			if e.Disconnect != nil && e.Disconnect.ByClient && e.Disconnect.Conn == held.Conn {
				return new(e.At.Round(time.Millisecond))
			}
			return nil
		})
		equal(t, "when the client hung up", left, []time.Duration{time.Second})
	})
}

func TestRequestsWaitBehindAHeldOneInOrder(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, hold := r.dial("a"), r.inject(faults.Hold("a", commitAPI).Nth(2))
		first, second, third := c.post(commitRequest(1, 0)), c.post(commitRequest(2, 0)), c.post(commitRequest(3, 0))
		must(first())
		time.Sleep(time.Second)
		equal(t, "the offset while held", r.offset(0), 1)
		hold.Remove()
		must(second())
		must(third())
		equal(t, "the offset", r.offset(0), 3)
	})
}

func TestCloseAndLoseReply(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		r.inject(faults.Close("", commitAPI).Once())
		r.dial("a").wantHangUp(commitRequest(5, 0))
		equal(t, "the offset after a close", r.offset(0), -1)
		equal(t, "applied", r.last(commitAPI).Applied, 0)

		r.inject(faults.LoseReply("a", commitAPI).Once())
		r.dial("a").wantHangUp(commitRequest(6, 0))
		equal(t, "the offset after a lost reply", r.offset(0), 6)
		if x := r.last(commitAPI); x.Outcome() == nil || x.Written != 0 || x.Abandoned == 0 {
			t.Errorf("the lost reply was recorded as %+v", x)
		}
		equal(t, "the log", r.log.String(), "")
	})
}

func TestDroppedHeartbeatsStallTheConnectionAndExpireTheMember(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		heartbeat := c.joinAlone()
		r.inject(faults.DropHeartbeats("a").For(time.Minute))
		began, reply := time.Now(), c.post(heartbeat)
		c.post(commitRequest(5, 0))
		r.await("the member to go", func() bool { return must(r.Summary(t.Context(), group)).Members == 0 })
		equal(t, "its session", time.Since(began), 45*time.Second)
		if _, err := reply(); err == nil || time.Since(began) != time.Minute {
			t.Errorf("got %v after %s, want a hang-up as the fault ends", err, time.Since(began))
		}
		equal(t, "the commit behind it", r.last(commitAPI).Applied, 0)
	})
}

func TestIsolationSilencesOldAndNewConnections(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		parked := r.dial("a").post(fetchRequest(12, time.Second, 0))
		synctest.Wait()
		isolation, began := r.inject(faults.Isolate("a").For(10*time.Second)), time.Now()
		fresh := r.dial("a").post(commitRequest(5, 0))
		r.dial("b").commit(1, 1)
		for _, reply := range []func() (kmsg.Response, error){parked, fresh} {
			if resp, err := reply(); err == nil || time.Since(began) != 10*time.Second {
				t.Errorf("got %v, %v after %s", resp, err, time.Since(began))
			}
		}
		equal(t, "the offset", r.offset(0), -1)
		equal(t, "faults on the fetch", r.last(history.APIFetch).Faults, []string{isolation.Fault().Name})
		equal(t, "a commit afterwards", r.dial("a").commit(5, 0), map[int32]int16{0: 0})
	})
}

func TestAFunctionEditsAnswersAndCallsTheBroker(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		r.inject(faults.Do("a", func(req kmsg.Request, _ kmsg.Response) kmsg.Response {
			req.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Partition = 3
			check(t, r.AddPartitions(t.Context(), topic, 1))
			return nil
		}, history.APIProduce).Once())
		call[*kmsg.ProduceResponse](c, produceRequest(9, 2, 0))
		equal(t, "the new partition's end", must(r.Topics(t.Context(), topic))[0].Partitions[3].End, 2)

		r.inject(faults.Do("a", func(_ kmsg.Request, resp kmsg.Response) kmsg.Response {
			resp.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode = 7
			return nil
		}, commitAPI).Once().Afterwards())
		equal(t, "the edited reply", c.commit(5, 0), map[int32]int16{0: 7})
		equal(t, "the original", codes(r.last(commitAPI).Original), map[int32]int16{0: 0})

		answer := func(kmsg.Request, kmsg.Response) kmsg.Response { return &kmsg.HeartbeatResponse{ErrorCode: 27} }
		r.inject(faults.Do("a", answer, history.APIHeartbeat, commitAPI))
		equal(t, "the function's answer", c.beat(&kmsg.HeartbeatRequest{Version: 4, Group: group}), 27)
		c.wantHangUp(commitRequest(6, 0))
		r.wantLogged("answered OffsetCommit with a Heartbeat reply")
	})
}

func TestFaultsOnMembers(t *testing.T) {
	for name, tc := range map[string]struct {
		fault faults.Fault
		want  *kerr.Error
	}{
		"expire":             {faults.Expire("a"), kerr.UnknownMemberID},
		"fence":              {faults.Fence("a"), kerr.UnknownMemberID},
		"rebalance":          {faults.Rebalance(group), kerr.RebalanceInProgress},
		"move":               {faults.MoveCoordinator(group, 0), kerr.NotCoordinator},
		"expire at its turn": {faults.Expire("").At(history.APIHeartbeat), kerr.UnknownMemberID},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
				c := r.dialNode("a", r.coordinatorNode())
				heartbeat := c.joinAlone()
				equal(t, "a heartbeat before", c.beat(heartbeat), 0)
				in := r.inject(tc.fault)
				equal(t, "a heartbeat after", c.beat(heartbeat), tc.want.Code)
				equal(t, "hits", in.Hits(), 1)
			})
		})
	}
}

func (r *rig) coordinatorNode() int32 {
	return call[*kmsg.FindCoordinatorResponse](r.dial("finder"), &kmsg.FindCoordinatorRequest{CoordinatorKey: group}).NodeID
}

func TestAMovedCoordinatorLoadsAndKeepsItsMembers(t *testing.T) {
	bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
		old := r.coordinatorNode()
		heartbeat := r.dialNode("a", old).joinAlone()
		r.inject(faults.MoveCoordinator(group, time.Second))
		equal(t, "the new coordinator", r.coordinatorNode(), 1-old)
		c := r.dialNode("a", 1-old)
		equal(t, "a commit while it loads", c.commit(1, 0), map[int32]int16{0: kerr.CoordinatorLoadInProgress.Code})
		time.Sleep(time.Second)
		equal(t, "a heartbeat once it has", c.beat(heartbeat), 0)
		r.inject(faults.Expire("a")) // fails if the roster lost the member
	})
}

func TestARestartedBrokerRefusesThenServes(t *testing.T) {
	bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
		node := r.coordinatorNode()
		c, other := r.dialNode("a", node), r.dialNode("a", 1-node)
		heartbeat := c.joinAlone()
		r.inject(faults.RestartBroker(node, time.Minute))
		c.wantHangUp(heartbeat)
		call[*kmsg.MetadataResponse](other, metadataRequest(9))
		_, err := r.endpoint("a").DialContext(t.Context(), "tcp", r.endpoint("a").Addrs()[node])
		wantError(t, err, "refused")
		time.Sleep(time.Minute)
		equal(t, "a heartbeat, although the outage outlasted the session", r.dialNode("a", node).beat(heartbeat), 0)
	})
}

func TestAnEventSetsOffAFault(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		in := r.inject(faults.AddPartitions(topic, 2).When(faults.Trigger{Step: faults.RoundCompleted, Group: group}))
		equal(t, "hits before", in.Hits(), 0)
		r.dial("a").joinAlone()
		synctest.Wait()
		equal(t, "hits after", in.Hits(), 1)
		equal(t, "partitions", len(must(r.Topics(t.Context(), topic))[0].Partitions), 5)
	})
}

func TestFaultsOnTopics(t *testing.T) {
	bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
		r.produce(0, 5)
		check(t, r.SeedOffset(t.Context(), group, history.Partition{Topic: topic}, 4))
		r.inject(faults.AdvanceLogStart(topic, 0, 3))
		r.inject(faults.MoveLeader(topic, 0))
		equal(t, "the log", must(r.Topics(t.Context()))[0].Partitions[0], Partition{Leader: 1, Start: 3, LastStable: 5, End: 5})
		for node, want := range []*kerr.Error{kerr.NotLeaderForPartition, kerr.OffsetOutOfRange} {
			call[*kmsg.FetchResponse](r.dialNode("a", int32(node)), fetchRequest(12, 0, 0))
			equal(t, "a fetch from 0", codes(r.last(history.APIFetch).Reply), map[int32]int16{0: want.Code})
		}
		r.inject(faults.RecreateTopic(topic))
		equal(t, "the offset in the new topic", r.offset(0), -1)
		r.inject(faults.CreateTopic("other", 1))
		r.inject(faults.DeleteTopic("other"))
		equal(t, "changes", r.topicChanges(), []history.TopicChange{
			{Kind: history.TopicCreated, Name: topic, Incarnation: 1, Partitions: 3},
			{Kind: history.LogStartMoved, Name: topic, Incarnation: 1, Partitions: 3, LogStart: 3},
			{Kind: history.LeaderChanged, Name: topic, Incarnation: 1, Partitions: 3, Leader: 1},
			{Kind: history.TopicDeleted, Name: topic, Incarnation: 1},
			{Kind: history.TopicCreated, Name: topic, Incarnation: 2, Partitions: 3},
			{Kind: history.TopicCreated, Name: "other", Incarnation: 1, Partitions: 1},
			{Kind: history.TopicDeleted, Name: "other", Incarnation: 1},
		})
	})
}

func TestALeaderlessPartitionFailsAloneUntilTheFaultEnds(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, notLeader := r.dial("a"), kerr.NotLeaderForPartition.Code
		parked := r.dial("a").post(fetchRequest(12, time.Minute, 1))
		synctest.Wait()
		in := r.inject(faults.Leaderless(topic, 1))
		r.produce(1, 1) // the test itself is not affected
		must(parked())
		equal(t, "a fetch that was parked", codes(r.last(history.APIFetch).Reply), map[int32]int16{1: notLeader})

		p := call[*kmsg.MetadataResponse](c, metadataRequest(12, topic)).Topics[0].Partitions
		equal(t, "metadata", []int32{p[0].Leader, p[1].Leader, int32(p[1].ErrorCode)}, []int32{0, -1, int32(kerr.LeaderNotAvailable.Code)})
		call[*kmsg.ProduceResponse](c, produceRequest(9, 1, 0, 1))
		equal(t, "a produce", codes(r.last(history.APIProduce).Reply), map[int32]int16{0: 0, 1: notLeader})
		in.Remove()
		call[*kmsg.FetchResponse](c, fetchRequest(12, 0, 1))
		equal(t, "the records afterwards", r.last(history.APIFetch).Reply.Partitions[0].Log.Spans, []history.Span{{}})
		changes := r.topicChanges()
		equal(t, "leaders recorded", []int32{changes[1].Leader, changes[2].Leader}, []int32{-1, 0})
	})
}

func TestInjectNamesWhatIsWrong(t *testing.T) {
	bubble(t, Config{KafkaVersion: "2.8"}, func(t *testing.T, r *rig) {
		r.endpoint("worker-1")
		for want, fault := range map[string]faults.Fault{
			`no client named "worker1" (have "worker-1")`: faults.DropHeartbeats("worker1"),
			`no client named "x"`:                         faults.Rebalance(group).When(faults.Trigger{Step: faults.Joining, Client: "x"}),
			`no topic named "order" (have "orders")`:      faults.Hold("").OnTopic("order"),
			"no partition orders-3":                       faults.Leaderless(topic, 3),
			`no group named "billing"`:                    faults.Rebalance(group),
			"is not a member":                             faults.Expire("worker-1"),
			"no broker 1":                                 faults.RestartBroker(1, 0),
			"does not serve ConsumerGroupHeartbeat":       faults.Hold("", history.APIConsumerGroupHeartbeat),
			"no partitions to omit":                       faults.Omit("", topic, 0, history.APIHeartbeat),
			"has no effect":                               {},
		} {
			_, err := r.Inject(fault)
			wantError(t, err, want)
		}
		equal(t, "faults left behind", len(r.Faults()), 0)
		r.inject(faults.Hold("later").OnTopic("later").MayMiss())
	})
}

func TestOnTheSharedListenerAClientIsItsClientID(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("")
		r.inject(faults.Fail("raw", kerr.RequestTimedOut, commitAPI))
		equal(t, "another client id", c.commit(1, 0), map[int32]int16{0: 0})
		must(c.post(commitRequest(2, 0))())
		x := r.last(commitAPI)
		equal(t, "the fault's client id", codes(x.Reply), map[int32]int16{0: kerr.RequestTimedOut.Code})
		equal(t, "shared", x.Shared, true)
	})
}
