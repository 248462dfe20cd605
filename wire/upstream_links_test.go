package wire

import (
	"context"
	"net"
	"testing"
	"time"

	"example.com/fakebroker/faults"
)

func TestOwnRequestsShareFreshLinks(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, cluster *rig) {
		e, dials := cluster.endpoint(""), 0
		r := start(t, Config{InMemory: true, Upstream: e.Addrs(), DialUpstream: func(ctx context.Context, network, address string) (net.Conn, error) {
			dials++
			return e.DialContext(ctx, network, address)
		}})
		must(r.PartitionCount(t.Context(), topic))
		burst := func() int {
			before := dials
			for p := range int32(3) {
				r.produce(p, 1)
			}
			return dials - before
		}
		equal(t, "connections for three partitions", burst(), 1)
		time.Sleep(time.Minute)
		equal(t, "connections after a pause", burst(), 1)
		cluster.inject(faults.RestartBroker(0, time.Millisecond))
		burst()
		for _, p := range must(r.Topics(t.Context(), topic))[0].Partitions {
			equal(t, "the end of a log", p.End, 3)
		}
	})
}
