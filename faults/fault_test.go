package faults_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

func Example() {
	f := faults.Fail("worker-1", kerr.NotLeaderForPartition, history.APIFetch).OnPartition("orders", 0).For(2 * time.Second)
	text, _ := json.Marshal(f)
	fmt.Println(f)
	fmt.Println(string(text))
	// Output:
	// error NOT_LEADER_FOR_PARTITION (client "worker-1", apis [Fetch], topic "orders", partition 0, for 2s)
	// {"match":{"client":"worker-1","apis":["Fetch"],"topic":"orders","partition":0},"effect":{"error":"NOT_LEADER_FOR_PARTITION"},"lasts":"2s"}
}

func TestEveryFaultIsValidAndSurvivesJSON(t *testing.T) {
	for _, want := range []faults.Fault{
		faults.DropHeartbeats("a").When(faults.Trigger{Step: faults.MemberAdded}), faults.DelayPolls("a", time.Second),
		faults.DelayRejoin("a", time.Second), faults.StopPolling("a"), faults.Stall("a").Afterwards(), faults.Close("a"),
		faults.LoseReply("a"), faults.Omit("a", "t", 0), faults.Isolate("a"), faults.Expire("a"), faults.Fence("a"),
		faults.Rebalance("g"), faults.MoveCoordinator("", 0), faults.RestartBroker(0, 0), faults.AddPartitions("t", 1),
		faults.CreateTopic("t", 1), faults.DeleteTopic("t"), faults.RecreateTopic("t"), faults.MoveLeader("t", 0),
		faults.Leaderless("t", 0), faults.AdvanceLogStart("t", 0, -1),
	} {
		var got faults.Fault
		text, err := json.Marshal(want)
		if err == nil {
			err = json.Unmarshal(text, &got)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" || got.Validate() != nil {
			t.Errorf("%s: %v, %v\n%s", want, err, got.Validate(), diff)
		}
	}
}

func TestBadFaultsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                     "no effect",
		`{"effect":{"hold":true,"close":true}}`:  "several effects (hold, close)",
		`{"effect":{"delay":"5"}}`:               `bad duration "5"`,
		`{"effect":{"delay":"-5s"}}`:             "negative duration",
		`{"effect":{"error":"NOT_CORDINATOR"}}`:  `did you mean "NOT_COORDINATOR"?`,
		`{"effect":{"omit":true}}`:               "omit needs a topic",
		`{"effect":{"expire":{}}}`:               "expire needs a client",
		`{"effect":{"leaderless":{}}}`:           "leaderless needs a topic",
		`{"match":{"apis":["Hartbeat"]}}`:        `did you mean "Heartbeat"?`,
		`{"match":{"step":"joinning"}}`:          `did you mean "joining"?`,
		`{"phase":"now","effect":{"hold":true}}`: "unknown phase",

		`{"phase":"before","effect":{"lose_reply":true}}`:          "needs a reply",
		`{"effect":{"add_partitions":{"topic":"t"}}}`:              "at least 1 partition",
		`{"match":{"times":2},"effect":{"rebalance":{}}}`:          "happens once",
		`{"match":{"partition":1},"effect":{"hold":true}}`:         "partition 1 needs a topic",
		`{"match":{"probability":50},"effect":{"hold":true}}`:      "not between 0 and 1",
		`{"match":{"step":"member-added"},"effect":{"hold":true}}`: "wait for it with when",
	} {
		var f faults.Fault
		err := json.Unmarshal([]byte(text), &f)
		if err == nil {
			err = f.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
