package wire

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

func TestAClassicRoundIsRecorded(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		heartbeat, owned := c.joinAlone(), history.Partitions{{Topic: topic, Indexes: []int32{0, 1}}}
		join, sync, id := r.last(history.APIJoinGroup), r.last(history.APISyncGroup), heartbeat.MemberID
		equal(t, "the join", join.Request.Join, &history.Join{
			SessionTimeout: 45 * time.Second, RebalanceTimeout: 30 * time.Second, ProtocolType: "consumer",
			Protocols: []history.Protocol{{Name: "range", Topics: []string{topic}, Generation: -1}},
		})
		equal(t, "its reply", join.Reply, &history.Reply{Member: id, Generation: 1, Leader: id, Protocol: "range", Members: []history.Member{{ID: id}}})
		equal(t, "the sync", sync.Request.Assignments, []history.Assignment{{Member: id, Partitions: owned}})
		equal(t, "its reply", sync.Reply.Assigned, owned)
		for _, e := range r.Recorder().Snapshot().Events {
			if e.Coordinator != nil && e.Coordinator.Kind == history.MemberAdded {
				equal(t, "the new member's client and group", []string{e.Client, e.Group}, []string{"a", group})
				equal(t, "the stamps are in order", slices.IsSorted([]time.Duration{join.Applied, e.At, join.Answered, join.Written}), true)
			}
		}

		for range 100 {
			c.beat(heartbeat)
		}
		beats := r.exchanges(history.APIHeartbeat)
		equal(t, "events and repeats for 100 heartbeats", []int{len(beats), beats[1].Run.Count}, []int{2, 99})
		call[kmsg.Response](c, &kmsg.LeaveGroupRequest{Group: group, MemberID: id})
		equal(t, "the leave", r.last(history.APILeaveGroup).Request.Leaving, []history.Member{{ID: id}})
	})
}

func TestAnotherProtocolsBytesAreNotRead(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, join := r.dial("a"), joinRequest("")
		join.ProtocolType = "connect"
		joined := call[*kmsg.JoinGroupResponse](c, join)
		call[kmsg.Response](c, &kmsg.SyncGroupRequest{Group: group, MemberID: joined.MemberID, Generation: 1})
		equal(t, "the subscription is opaque", r.last(history.APIJoinGroup).Request.Join.Protocols[0].Opaque, true)
		equal(t, "the assignment", r.last(history.APISyncGroup).Reply, &history.Reply{})
	})
}

func TestTopicIDsAreRecordedAsNamesAndIncarnations(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, stale := r.dial("a"), r.sample(kmsg.Fetch, 13)
		check(t, r.recreateTopic(t.Context(), topic, 2))
		equal(t, "assigned", r.seen(c, modernJoin()).Assigned, history.Partitions{{Topic: topic, Incarnation: 2, Indexes: []int32{0, 1}}})
		p := r.seen(c, stale).Partitions[0]
		equal(t, "a fetch of the old topic", fmt.Sprint(p.Partition, p.Incarnation, p.Error), "orders-0 1 UNKNOWN_TOPIC_ID")
	})
}

func TestAParkedJoinOutlivesItsConnection(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		a, b := r.dial("a"), r.dial("b")
		heartbeat := a.joinAlone()
		b.post(joinRequest(""))
		time.Sleep(time.Second)
		equal(t, "an open join", r.last(history.APIJoinGroup).Abandoned, 0)
		b.Close()
		synctest.Wait()
		equal(t, "when it was abandoned", r.last(history.APIJoinGroup).Abandoned.Round(time.Millisecond), time.Second)
		equal(t, "the other member's heartbeat", a.beat(heartbeat), kerr.RebalanceInProgress.Code)
		equal(t, "members in the round", len(call[*kmsg.JoinGroupResponse](a, joinRequest(heartbeat.MemberID)).Members), 2)
	})
}

func TestIdleFetchesFoldWhateverTheirOrder(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		for i := range int32(30) {
			call[kmsg.Response](c, fetchRequest(12, time.Second, i%3, (i+1)%3, (i+2)%3))
		}
		equal(t, "events", len(r.exchanges(history.APIFetch)), 2)
	})
}
