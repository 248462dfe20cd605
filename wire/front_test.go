package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// everyCall makes one call of each kind, and returns their errors by name.
func (r *rig) everyCall(e *Endpoint) map[string]error {
	ctx, errs := context.Background(), map[string]error{}
	_, errs["Endpoint"] = r.Endpoint("late", 0)
	_, errs["Inject"] = r.Inject(faults.MoveLeader(topic, 0))
	_, errs["Request"] = r.Request(ctx, produceRequest(0, 1, 0))
	_, errs["Topics"] = r.Topics(ctx)
	_, errs["PartitionCount"] = r.PartitionCount(ctx, topic)
	_, errs["Groups"] = r.Groups(ctx)
	_, errs["Summary"] = r.Summary(ctx, group)
	_, _, errs["Group"] = r.Group(ctx, group)
	_, errs["Offsets"] = r.Offsets(ctx, group)
	errs["SeedOffset"] = r.SeedOffset(ctx, group, history.Partition{Topic: topic}, 1)
	errs["CreateTopic"] = r.CreateTopic(ctx, "late", 1)
	errs["AddPartitions"] = r.AddPartitions(ctx, topic, 1)
	errs["DeleteTopic"] = r.DeleteTopic(ctx, "late")
	conn, err := e.DialContext(ctx, "tcp", e.Addrs()[0])
	if errs["DialContext"] = err; err == nil {
		conn.Close()
	}
	return errs
}

func TestCloseEndsEveryWaitAndLaterCallsFail(t *testing.T) {
	bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
		e, node := r.endpoint("a"), r.coordinatorNode()
		r.dialNode("a", node).joinAlone()
		r.inject(faults.Hold("a", commitAPI))
		waiting := []func() (kmsg.Response, error){
			r.dialNode("a", node).post(joinRequest("")), r.dial("a").post(fetchRequest(12, time.Hour, 0)), r.dial("a").post(commitRequest(1, 0)),
		}
		stuck := make(chan kmsg.Response)
		defer close(stuck)
		r.inject(faults.Do("a", func(kmsg.Request, kmsg.Response) kmsg.Response { return <-stuck }, history.APIMetadata))
		waiting = append(waiting, r.dial("a").post(metadataRequest(9)))
		own := make(chan error)
		go func() {
			_, err := r.Request(context.Background(), fetchRequest(0, time.Hour, 0))
			own <- err
		}()
		synctest.Wait()
		began := time.Now()
		r.Close()
		r.Close()
		for _, reply := range waiting {
			if resp, err := reply(); err == nil {
				t.Errorf("got %+v after Close", resp)
			}
		}
		errs := r.everyCall(e)
		errs["a request that was waiting"] = <-own
		for name, err := range errs {
			if !errors.Is(err, ErrClosed) {
				t.Errorf("%s: got %v, want ErrClosed", name, err)
			}
		}
		equal(t, "the time it took", time.Since(began), 0)
		equal(t, "the held commit", r.last(commitAPI).Applied, 0)
		e.Crash()
	})
}

func TestCloseRacesWithEveryCall(t *testing.T) {
	for i := range 100 {
		r := start(t, Config{Brokers: 2, InMemory: i%2 == 0})
		e := r.endpoint("a")
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for open := true; open; {
					open = r.everyCall(e)["Groups"] == nil
				}
			})
		}
		time.Sleep(time.Duration(i) * 10 * time.Microsecond)
		r.Close()
		callers.Wait()
	}
}

func TestACrashedEndpointStaysDeadAndIsReplaced(t *testing.T) {
	for _, inMemory := range []bool{true, false} {
		r := start(t, Config{InMemory: inMemory})
		old, c := r.endpoint("a"), r.dial("a")
		c.commit(1, 0)
		old.Crash()
		c.wantHangUp(commitRequest(2, 0))
		fresh := r.endpoint("a")
		if fresh == old || fresh.Addrs()[0] == old.Addrs()[0] {
			t.Errorf("the restarted client has the old address %v", old.Addrs())
		}
		_, err := old.DialContext(t.Context(), "tcp", old.Addrs()[0])
		wantError(t, err, "refused")
		if !inMemory {
			c.Conn = must(net.Dial("tcp", old.Addrs()[0]))
			c.wantHangUp(commitRequest(3, 0))
			c.Close()
		}
		equal(t, "the offset", r.offset(0), 1)
		equal(t, "the restarted client's commit", r.dial("a").commit(4, 0), map[int32]int16{0: 0})
	}
}

func TestPorts(t *testing.T) {
	r := start(t, Config{InMemory: true, Brokers: 2, AdvertisedHost: "kafka.test", Ports: [2]int{7000, 7004}})
	equal(t, "fixed", must(r.Endpoint("", 7001)).Addrs(), []string{"kafka.test:7001", "kafka.test:7002"})
	equal(t, "from the range", r.endpoint("a").Addrs(), []string{"kafka.test:7000", "kafka.test:7003"})
	for want, port := range map[string]int{"no free port from 7000 to 7004": 0, "has the port": 7002, "want 0 to 65534": 65535} {
		_, err := r.Endpoint("b", port)
		wantError(t, err, want)
	}
	_, err := r.Endpoint("a", 8000)
	wantError(t, err, "listens on kafka.test:7000 already")
	r.endpoint("").Crash()
	equal(t, "a crashed client's ports", must(r.Endpoint("", 7001)).Addrs()[0], "kafka.test:7001")
	_, err = r.endpoint("a").DialContext(t.Context(), "tcp", "kafka.test:7001")
	wantError(t, err, `not an address of client "a"`)
}

func TestAnInMemoryAddressIsNoneThatTCPHas(t *testing.T) {
	_, port, _ := net.SplitHostPort(start(t, Config{InMemory: true}).endpoint("a").Addrs()[0])
	_, err := net.LookupPort("tcp", port)
	wantError(t, err, "invalid port")
}

func TestAPortInUseIsNamed(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	port := taken.Addr().(*net.TCPAddr).Port
	_, err := start(t, Config{}).Endpoint("a", port)
	wantError(t, err, strconv.Itoa(port))
}

func TestABadConfigIsRefused(t *testing.T) {
	for want, cfg := range map[string]Config{
		"-1 brokers":             {Brokers: -1},
		"ports 9 to 8":           {Ports: [2]int{9, 8}},
		"is negative":            {RetentionBytes: -1},
		"unknown SASL mechanism": {Users: []User{{"GSSAPI", "u", "p"}}},
		"a name and a password":  {Users: []User{{"PLAIN", "u", ""}}},
		"which has its own":      {Upstream: []string{"unused.invalid:1"}, Brokers: 3},
	} {
		_, err := New(cfg)
		wantError(t, err, want)
	}
}

func TestTheTestersRequestsMeetNoFaultAndFindTheirNode(t *testing.T) {
	bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) {
		in := r.inject(faults.Close(""))
		for p := range int32(3) {
			r.produce(p, 1)
			equal(t, "tester and node", []any{r.last(history.APIProduce).Tester, r.last(history.APIProduce).Node}, []any{true, p})
		}
		for i := range 9 {
			req := commitRequest(1, 0)
			req.Group = fmt.Sprint("group-", i)
			must(r.Request(t.Context(), req))
			equal(t, "a commit", codes(r.last(commitAPI).Reply), map[int32]int16{0: 0})
		}
		equal(t, "hits", in.Hits(), 0)

		check(t, r.SeedOffset(t.Context(), group, history.Partition{Topic: topic, Index: 2}, 7))
		seeded := r.last(commitAPI)
		equal(t, "the seed as recorded", []any{seeded.Tester, seeded.Request.Partitions[0].Offset, codes(seeded.Outcome())}, []any{true, int64(7), map[int32]int16{2: 0}})
		if err := r.SeedOffset(t.Context(), group, history.Partition{Topic: topic, Index: 3}, 7); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			t.Errorf("seeding a partition that does not exist: %v", err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		waiting := fetchRequest(0, time.Hour, 0)
		waiting.MinBytes = 1 << 20
		if _, err := r.Request(ctx, waiting); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a fetch that outlasts its context: %v", err)
		}
	})
}

func TestTheWatchdogRecordsOnlyLongStalls(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		r.noteStall(minStall - 1)
		r.noteStall(3 * time.Second)
		stalls := events(r, func(e *history.Event) *history.Fault { return e.Fault })
		equal(t, "stalls", stalls, []history.Fault{{Kind: history.RecorderStalled, Name: "recorder", Lasts: 3 * time.Second}})
		equal(t, "virtual time in a bubble", inVirtualTime(), true)
	})
	equal(t, "virtual time outside", inVirtualTime(), false)
}
