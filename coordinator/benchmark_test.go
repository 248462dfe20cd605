package coordinator_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

// crowd is KIP-848 members that heartbeat in turn, as fast as replies come.
type crowd struct {
	tb      testing.TB
	c       *coordinator.Coordinator
	now     time.Time
	topics  []string
	members []*kmsg.ConsumerGroupHeartbeatRequest
}

func newCrowd(tb testing.TB, topics, partitionsEach int) *crowd {
	c := &crowd{tb: tb, c: coordinator.New(coordinator.Config{}), now: dawn}
	for i := range topics {
		c.topics = append(c.topics, "t"+strconv.Itoa(i))
		c.c.SetTopic(c.now, coordinator.Topic{Name: c.topics[i], ID: [16]byte{1, byte(i), byte(i >> 8)}, Partitions: int32(partitionsEach)})
	}
	return c
}

func (c *crowd) ask(r kmsg.Request) []coordinator.Reply {
	return c.c.Handle(c.now, coordinator.Request{Body: r}).Replies
}

func (c *crowd) beat(r *kmsg.ConsumerGroupHeartbeatRequest) {
	reply := c.ask(r)[0].Body.(*kmsg.ConsumerGroupHeartbeatResponse)
	if reply.ErrorCode != 0 {
		c.tb.Fatalf("heartbeat: error %d", reply.ErrorCode)
	}
	*r = kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: r.Group, MemberID: r.MemberID, MemberEpoch: reply.MemberEpoch, RebalanceTimeoutMillis: -1}
	if reply.Assignment != nil {
		r.Topics = make([]kmsg.ConsumerGroupHeartbeatRequestTopic, len(reply.Assignment.Topics))
		for i, t := range reply.Assignment.Topics {
			r.Topics[i] = kmsg.ConsumerGroupHeartbeatRequestTopic(t)
		}
	}
}

// shape fills in what the ith member subscribes to.
type shape func(topics []string, i int, r *kmsg.ConsumerGroupHeartbeatRequest)

func everything(topics []string, _ int, r *kmsg.ConsumerGroupHeartbeatRequest) {
	r.SubscribedTopicNames = topics
}

func (c *crowd) join(id string, subscribe shape) {
	i := len(c.members)
	r := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: id, MemberID: strconv.FormatUint(uint64(uint32(i)*2654435761), 36),
		RebalanceTimeoutMillis: 60_000, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	subscribe(c.topics, i, r)
	c.beat(r)
	c.members = append(c.members, r)
}

func (c *crowd) settle() {
	for !c.c.Summary(group).Settled {
		for _, r := range c.members {
			c.beat(r)
		}
	}
}

func (c *crowd) form(members int, subscribe shape) *crowd {
	for range members {
		c.join(group, subscribe)
	}
	c.settle()
	return c
}

// formClassic plays an eager round with 10 partitions for each of the members,
// of which the new ones have no id yet.
func (c *crowd) formClassic(ids []string) (members []string, generation int32) {
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: c.topics}).AppendTo(nil)
	assignment := (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "t0", Partitions: make([]int32, 10)}}}).AppendTo(nil)
	sync := &kmsg.SyncGroupRequest{Group: group}
	for _, id := range ids {
		for _, reply := range c.ask(&kmsg.JoinGroupRequest{
			Version: 3, Group: group, MemberID: id, SessionTimeoutMillis: 45_000, RebalanceTimeoutMillis: 60_000,
			ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription}},
		}) {
			joined := reply.Body.(*kmsg.JoinGroupResponse)
			sync.Generation = joined.Generation
			for _, m := range joined.Members {
				members = append(members, m.MemberID)
				sync.GroupAssignment = append(sync.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: assignment})
			}
		}
	}
	for _, sync.MemberID = range members {
		c.ask(sync)
	}
	return members, sync.Generation
}

func (c *crowd) growClassic(size int) (members []string, generation int32) {
	first, _ := c.formClassic([]string{""})
	c.formClassic(make([]string, size-1))
	members, generation = c.formClassic(first)
	if s := c.c.Summary(group); !s.Settled || s.Members != size {
		c.tb.Fatalf("%+v", s)
	}
	return members, generation
}

func bySize(b *testing.B, run func(b *testing.B, members int)) {
	for _, members := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(members), func(b *testing.B) {
			b.ReportAllocs()
			run(b, members)
		})
	}
}

// Every shape has 10 partitions for each member, and one assignment for each join.
func BenchmarkForm(b *testing.B) {
	for _, s := range []struct {
		name      string
		topics    int
		subscribe shape
	}{
		{"uniform", 1, everything},
		{"many-topics", 100, everything},
		{"range", 10, func(topics []string, _ int, r *kmsg.ConsumerGroupHeartbeatRequest) {
			r.SubscribedTopicNames, r.ServerAssignor = topics, new("range")
		}},
		{"mixed-few", 20, func(topics []string, i int, r *kmsg.ConsumerGroupHeartbeatRequest) {
			r.SubscribedTopicNames = topics[i%16 : i%16+5]
		}},
		{"mixed-all-differ", 1000, func(topics []string, i int, r *kmsg.ConsumerGroupHeartbeatRequest) {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			for range 5 {
				r.SubscribedTopicNames = append(r.SubscribedTopicNames, topics[random.IntN(len(topics))])
			}
		}},
		{"mixed-one-shared", 1000, func(topics []string, i int, r *kmsg.ConsumerGroupHeartbeatRequest) {
			r.SubscribedTopicNames = []string{topics[0], topics[i%len(topics)], "own" + strconv.Itoa(i)}
		}},
		{"regex", 100, func(_ []string, i int, r *kmsg.ConsumerGroupHeartbeatRequest) {
			r.SubscribedTopicRegex = new(fmt.Sprintf("t.*%d.*", i%10))
		}},
	} {
		b.Run(s.name, func(b *testing.B) {
			bySize(b, func(b *testing.B, members int) {
				for b.Loop() {
					newCrowd(b, s.topics, members*10/s.topics).form(members, s.subscribe)
				}
			})
		})
	}
	b.Run("classic", func(b *testing.B) {
		bySize(b, func(b *testing.B, members int) {
			for b.Loop() {
				newCrowd(b, 1, members*10).growClassic(members)
			}
		})
	})
}

// One member leaves and another joins, and after each the whole group settles.
func BenchmarkLeaveAndJoin(b *testing.B) {
	bySize(b, func(b *testing.B, members int) {
		c := newCrowd(b, 1, members*10).form(members, everything)
		for b.Loop() {
			leaver := c.members[members-1]
			leaver.MemberEpoch, c.members = -1, c.members[:members-1]
			c.beat(leaver)
			c.settle()
			c.form(1, everything)
		}
	})
}

func BenchmarkHeartbeat(b *testing.B) {
	bySize(b, func(b *testing.B, members int) {
		c := newCrowd(b, 1, members*10).form(members, everything)
		for i := 0; b.Loop(); i++ {
			c.now = c.now.Add(time.Microsecond)
			c.beat(c.members[i%members])
		}
	})
}

func BenchmarkClassicHeartbeat(b *testing.B) {
	bySize(b, func(b *testing.B, members int) {
		c := newCrowd(b, 1, members*10)
		ids, generation := c.growClassic(members)
		r := &kmsg.HeartbeatRequest{Group: group, Generation: generation}
		for i := 0; b.Loop(); i++ {
			c.now, r.MemberID = c.now.Add(time.Microsecond), ids[i%members]
			if code := c.ask(r)[0].Body.(*kmsg.HeartbeatResponse).ErrorCode; code != 0 {
				b.Fatalf("error %d", code)
			}
		}
	})
}

func (c *crowd) commit(member int, r *kmsg.OffsetCommitRequest) {
	r.MemberID, r.Generation = c.members[member].MemberID, c.members[member].MemberEpoch
	for i := range r.Topics[0].Partitions {
		r.Topics[0].Partitions[i].Partition = int32(member*10 + i)
	}
	if code := c.ask(r)[0].Body.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode; code != 0 {
		c.tb.Fatalf("commit: error %d", code)
	}
}

func commitOfTen() *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: 9, Group: group, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "t0", Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 10)},
	}}
}

func BenchmarkCommit(b *testing.B) {
	bySize(b, func(b *testing.B, members int) {
		c, r := newCrowd(b, 1, members*10).form(members, everything), commitOfTen()
		for i := 0; b.Loop(); i++ {
			c.commit(i%members, r)
		}
	})
}

func BenchmarkGroupsOfThree(b *testing.B) {
	bySize(b, func(b *testing.B, groups int) {
		for b.Loop() {
			c := newCrowd(b, 1, 30)
			for i := range groups * 3 {
				c.join(strconv.Itoa(i/3), everything)
			}
			for range 3 {
				for _, r := range c.members {
					c.beat(r)
				}
			}
			if !c.c.Summary("0").Settled {
				b.Fatal("not settled")
			}
		}
	})
}

// A scenario is 30 random steps and the wait for rest, checked after every request.
func BenchmarkScenario(b *testing.B) {
	s, choose := shortSessions(b, coordinator.ProfileTest), rand.New(rand.NewPCG(1, 0)).IntN
	for i := 0; b.Loop(); i++ {
		newWorld(b, choose, s, blends[i%len(blends)].styles...).play(30)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "scenarios/s")
}

func TestMemoryStaysFlatForADay(t *testing.T) {
	c, r := newCrowd(t, 1, 1000).form(100, everything), commitOfTen()
	heapAfter := func(d time.Duration) int64 {
		for end := c.now.Add(d); c.now.Before(end); c.now = c.now.Add(30 * time.Second) {
			for i, m := range c.members {
				c.beat(m)
				c.commit(i, r)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if early, late := heapAfter(time.Hour), heapAfter(23*time.Hour); late-early > 256<<10 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
	runtime.KeepAlive(c)
}
