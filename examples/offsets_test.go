package examples

import (
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

func orders(index int32) history.Partition { return history.Partition{Topic: "orders", Index: index} }

func TestAddedPartitions(t *testing.T) {
	t.Parallel()
	each(t, "added-partitions.yaml", protocols, func(e *example) {
		records := e.readBack("orders")
		o := e.play()
		for _, p := range o.Partitions[2:] {
			o.expect(p.Owner != "" && p.Records.Processed == p.Committed, "%s was not read from its start: %+v", p.Partition, p.Records)
		}
		keys, places := map[string]bool{}, map[[2]string]bool{}
		for _, r := range *records {
			keys[string(r.Key)], places[[2]string{string(r.Key), orders(r.Partition).String()}] = true, true
		}
		o.expect(len(places) > len(keys), "no key changed partition: %v", places)
	})
	each(t, "added-partitions-latest.yaml", protocols, func(e *example) {
		e.play().says("worker started orders-1 at", "(offsets 0 to", "auto.offset.reset=latest")
	})
}

func TestATopicCannotShrink(t *testing.T) {
	t.Parallel()
	b := fakebroker.Start(t, fakebroker.Topic("orders", 4))
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addrs()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	replies, err := kadm.NewClient(client).UpdatePartitions(t.Context(), 2, "orders")
	if err := errors.Join(err, replies.Error()); !errors.Is(err, kerr.InvalidPartitions) {
		t.Errorf("got %v, want INVALID_PARTITIONS", err)
	}
}

func TestOffsetReset(t *testing.T) {
	t.Parallel()
	each(t, "offset-reset-policy.yaml", protocols, func(e *example) {
		o := e.play()
		first := map[string]int64{}
		for _, event := range o.History.Events {
			if _, seen := first[event.Client]; !seen && event.Act != nil && event.Act.Kind == history.Processed {
				first[event.Client] = event.Act.Offset
			}
		}
		equal(e, "the first offset of earliest", first["from-start"], 0)
		o.expect(first["from-end"] >= 10, "latest read the old record %d", first["from-end"])
		o.says("from-end started orders-0 at")
	})
	each(t, "offset-reset-by-hand.yaml", protocols, func(e *example) {
		var refusal error
		e.before("stop", func(ctx context.Context, c *fakebroker.Cluster) error {
			refusal = c.SeedOffsets(ctx, scenario.DefaultGroup, fakebroker.Offsets{orders(0): 0})
			return nil
		})
		o := e.play()
		o.expect(errors.Is(refusal, kerr.UnknownMemberID), "a reset of the live group: got %v, want UNKNOWN_MEMBER_ID", refusal)
		equal(e, "records processed again", o.Records.ProcessedAgain, 6)
		o.held("acknowledged-commits-survive")
		o.held("commits-never-rewind")
	})
}

// conformance/fidelity compares the same figure with kafka-consumer-groups and the metrics.
func TestLag(t *testing.T) {
	t.Parallel()
	each(t, "lag.yaml", protocols, func(e *example) {
		var lag fakebroker.Offsets
		e.before("unblock", func(ctx context.Context, c *fakebroker.Cluster) (err error) {
			lag, err = c.Lag(ctx, scenario.DefaultGroup)
			return err
		})
		o := e.play()
		equal(e, "lag in the API", lag, fakebroker.Offsets{orders(0): 30, orders(1): 5})
		o.says("lag 0 at the end, at most 30 in one partition")
	})
}
