package wire

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"runtime"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/wire/internal/frame"
)

func BenchmarkNewAndClose(b *testing.B) {
	for b.Loop() {
		f := must(New(Config{}))
		check(b, f.CreateTopic(b.Context(), topic, 3))
		must(f.Endpoint("a", 0))
		f.Close()
	}
}

// repeat sends a request again and again, depth at a time. Its replies must all be of one size.
func repeat(b *testing.B, c *client, req kmsg.Request, depth int) {
	request := frame.Encode(req, 1, "bench")
	reply := must(c.RoundTrip(request))
	requests, replies := bytes.Repeat(request, depth), make([]byte, depth*len(reply))
	b.ReportAllocs()
	b.SetBytes(int64(len(request) + len(reply)))
	b.ResetTimer()
	for sent := 0; sent < b.N; sent += depth {
		must(c.Write(requests))
		must(io.ReadFull(c, replies))
	}
	b.StopTimer()
	varies := req.Key() == kmsg.Produce.Int16() || req.Key() == kmsg.Metadata.Int16() // kfake shuffles partitions
	if last := replies[len(replies)-len(reply):]; !bytes.Equal(last[:8], reply[:8]) || !varies && !bytes.Equal(last, reply) {
		b.Fatal("the replies changed")
	}
}

func BenchmarkGroupRequests(b *testing.B) {
	for name, prepare := range map[string]func(*client) kmsg.Request{
		"Heartbeat":    func(c *client) kmsg.Request { return c.joinAlone() },
		"OffsetCommit": func(*client) kmsg.Request { return commitRequest(1, 0, 1, 2) },
		"ConsumerGroupHeartbeat": func(c *client) kmsg.Request {
			req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
			req.Version, req.Group, req.MemberID = 1, group, "m"
			req.MemberEpoch = call[*kmsg.ConsumerGroupHeartbeatResponse](c, modernJoin()).MemberEpoch
			return req
		},
	} {
		for _, tc := range []struct{ depth, faults int }{{1, 0}, {32, 0}, {32, 1000}} {
			b.Run(fmt.Sprintf("%s/depth=%d/faults=%d", name, tc.depth, tc.faults), func(b *testing.B) {
				r := start(b, Config{})
				for i := range tc.faults / 2 {
					r.inject(faults.DropHeartbeats(fmt.Sprint("other-", i)).MayMiss())
					r.inject(faults.Hold("").OnTopic(fmt.Sprint("other-", i)).MayMiss())
				}
				c := r.dial("a")
				repeat(b, c, prepare(c), tc.depth)
			})
		}
	}
}

// brokers sets the front beside bare kfake.
var brokers = map[string]func(b *testing.B, partitions int32) *client{
	"front": func(b *testing.B, partitions int32) *client {
		r := start(b, Config{})
		check(b, r.recreateTopic(b.Context(), topic, partitions))
		return r.dial("a")
	},
	"kfake": func(b *testing.B, partitions int32) *client {
		cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
		conn := must(net.Dial("tcp", cluster.ListenAddrs()[0]))
		b.Cleanup(func() { conn.Close(); cluster.Close() })
		return &client{frame.Link{Conn: conn}, b}
	},
}

func BenchmarkRecords(b *testing.B) {
	for _, size := range []int{1 << 10, 500 << 10} {
		produce := produceRequest(9, 1, 0)
		produce.Topics[0].Partitions[0].Records = batch(1, size)
		for _, req := range []kmsg.Request{produce, fetchRequest(12, 0, 0)} {
			for name, connect := range brokers {
				b.Run(fmt.Sprintf("%s/%dKiB/%s", kmsg.NameForKey(req.Key()), size>>10, name), func(b *testing.B) {
					c := connect(b, 3)
					call[kmsg.Response](c, produce)
					repeat(b, c, req, 1)
				})
			}
		}
	}
}

// BenchmarkConnections reports what an open connection costs, both of its ends included.
func BenchmarkConnections(b *testing.B) {
	const connections = 10_000
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	for b.Loop() {
		r, before := start(b, Config{InMemory: true}), inUse()
		for range connections {
			c := r.dial("")
			call[kmsg.Response](c, metadataRequest(12, topic))
			c.commit(1, 0)
		}
		b.ReportMetric((inUse()-before)/connections, "B/conn")
		r.Close()
	}
}

func BenchmarkMetadata(b *testing.B) {
	for _, partitions := range []int32{10, 10_000} {
		for name, connect := range brokers {
			b.Run(fmt.Sprintf("%d/%s", partitions, name), func(b *testing.B) {
				repeat(b, connect(b, partitions), metadataRequest(12, topic), 1)
			})
		}
	}
}
