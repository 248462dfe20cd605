package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

func TestOwnRequestsOutlastATroubledCluster(t *testing.T) {
	for name, trouble := range map[string]faults.Fault{
		"a dead broker":        faults.RestartBroker(0, 5*time.Second),
		"no leader":            faults.Leaderless(topic, 0).For(5 * time.Second),
		"a lost connection":    faults.Close("", history.APIProduce).Once(),
		"a moving coordinator": faults.MoveCoordinator(group, 5*time.Second),
		"one refusal":          faults.Fail("", kerr.NotCoordinator, history.API(kmsg.ConsumerGroupDescribe)).Once(),
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, Config{Brokers: 3}, func(t *testing.T, cluster *rig) {
				r := cluster.before()
				r.seen(r.dial("a"), modernJoin())
				must(r.Topics(t.Context()))
				cluster.inject(trouble)
				for p := range int32(3) {
					r.produce(p, 1)
				}
				equal(t, "the group's type", must(r.Summary(t.Context(), group)).Type, coordinator.Consumer)
				equal(t, "groups", must(r.Groups(t.Context())), []string{group})
				for _, p := range must(r.Topics(t.Context(), topic))[0].Partitions {
					equal(t, "the end of a log", p.End, 1)
				}
			})
		})
	}
}
