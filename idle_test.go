package fakebroker_test

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/fidelity"
)

// The heap is the whole process's, so this test runs alone.
func TestAnIdleDayLeavesMemoryFlat(t *testing.T) {
	members, err := strconv.Atoi(cmp.Or(os.Getenv("FAKEBROKER_IDLE_MEMBERS"), "2"))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		b := fakebroker.Start(t, fakebroker.InMemory(), fakebroker.Topic("orders", int32(3*members)))
		for i := range members {
			go idle(t, b.Client(fmt.Sprint("worker-", i)))
		}
		heapAfter := func(d time.Duration) int64 {
			time.Sleep(d)
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // empties the pools
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		early, late := heapAfter(time.Hour), heapAfter(23*time.Hour)
		t.Logf("the heap grew by %d bytes", late-early)
		if late-early > 1<<20 {
			t.Error("that is more than 1 MiB")
		}
		assertions.Require(t, b.History(), assertions.Defaults()...)
	})
}

// idle is a KIP-848 consumer with nothing to read. It heartbeats every 30 s, to keep the test short.
func idle(t *testing.T, client *fakebroker.Client) {
	socket, err := client.DialContext(t.Context(), "tcp", client.Addrs()[0])
	if err != nil {
		t.Error(err)
		return
	}
	defer socket.Close()
	conn := fidelity.NewConn(socket, client.Name())
	beat := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "billing", MemberID: client.Name(), RebalanceTimeoutMillis: 60_000,
		SubscribedTopicNames: []string{"orders"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	var owned []int32
	for turn := 0; ; turn++ {
		reply, err := fidelity.Ask[*kmsg.ConsumerGroupHeartbeatResponse](conn, beat)
		if err != nil {
			return
		}
		beat.MemberEpoch, beat.RebalanceTimeoutMillis, beat.SubscribedTopicNames, beat.Topics = reply.MemberEpoch, -1, nil, nil
		if reply.Assignment != nil {
			owned, beat.Topics = nil, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
			for _, topic := range reply.Assignment.Topics {
				owned, beat.Topics = topic.Partitions, append(beat.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic(topic))
			}
		}
		for _, req := range idleRequests(turn, beat, owned) {
			if _, err := fidelity.Ask[kmsg.Response](conn, req); err != nil {
				return
			}
		}
		select {
		case <-time.After(30 * time.Second):
		case <-t.Context().Done():
			return
		}
	}
}

// idleRequests include a commit of unchanged offsets, as the Java client sends.
func idleRequests(turn int, beat *kmsg.ConsumerGroupHeartbeatRequest, owned []int32) (requests []kmsg.Request) {
	if turn%2 == 0 && len(owned) > 0 {
		topic := kmsg.OffsetCommitRequestTopic{Topic: "orders"}
		for _, index := range owned {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: index})
		}
		requests = append(requests, &kmsg.OffsetCommitRequest{
			Version: 9, Group: beat.Group, MemberID: beat.MemberID, Generation: beat.MemberEpoch, Topics: []kmsg.OffsetCommitRequestTopic{topic},
		})
	}
	if turn%4 == 0 {
		fetch := kmsg.NewPtrFetchRequest()
		fetch.Version, fetch.MinBytes, fetch.MaxWaitMillis, fetch.Topics = 12, 1, 500, []kmsg.FetchRequestTopic{{Topic: "orders"}}
		for _, index := range owned {
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition = index
			fetch.Topics[0].Partitions = append(fetch.Topics[0].Partitions, p)
		}
		requests = append(requests, fetch)
	}
	if turn%10 == 0 {
		requests = append(requests, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("orders")}}})
	}
	return requests
}
