package fakebroker_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
	"example.com/fakebroker/history"
)

func newClient(t *testing.T, b *fakebroker.Broker, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Addrs()...))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestRecordsComeBackAsProduced(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Brokers(3), fakebroker.Topic("t", 3))
	// Large enough for several batches and several fetches in each partition.
	want := b.Produce(t, "t", fakebroker.Generate(300, func(i int) fakebroker.Record {
		return fakebroker.Record{
			Key: []byte(strconv.Itoa(i)), Value: bytes.Repeat([]byte{byte(i)}, 1+i*400),
			Headers: []fakebroker.Header{{Key: "h", Value: []byte("é")}}, Timestamp: time.UnixMilli(1e6 - int64(i)),
		}
	})...)
	want = append(want, b.ProduceTo(t, "t", 1, fakebroker.Record{Timestamp: time.UnixMilli(5)})...)
	slices.SortStableFunc(want, func(a, b fakebroker.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	if diff := gocmp.Diff(want, b.Records(t, "t"), gocmp.Comparer(func(a, b []byte) bool {
		return bytes.Equal(a, b) && (a == nil) == (b == nil)
	})); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}

func TestKeysGoWhereAProducerPutsThem(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Topic("t", 7))
	producer := newClient(t, b)
	for i := range 20 {
		key := fmt.Appendf(nil, "key-%d", i)
		theirs, err := producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Key: key}).First()
		if ours := b.Produce(t, "t", fakebroker.Record{Key: key})[0]; err != nil || ours.Partition != theirs.Partition {
			t.Errorf("%s went to %d, and from a producer to %d (%v)", key, ours.Partition, theirs.Partition, err)
		}
	}
}

func TestMarkersAndAbortedRecordsAreNotAwaited(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Topic("t", 1))
	producer := newClient(t, b, kgo.TransactionalID("x"), kgo.DefaultProduceTopic("t"))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		err := cmp.Or(producer.BeginTransaction(), producer.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint(end))).FirstErr(),
			producer.EndTransaction(t.Context(), end))
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := b.Records(t, "t"); len(got) != 1 || string(got[0].Value) != "true" {
		t.Errorf("read %+v, want only the committed record", got)
	}

	p := history.Partition{Topic: "t"}
	b.SeedOffsets(t, "g", fakebroker.Offsets{p: 0})
	wantError(t, b.Cluster.AwaitDrained(briefly(t), "g"), "t-0 is committed up to 0 of 4")
	b.SeedOffsets(t, "g", fakebroker.Offsets{p: 1})
	b.AwaitDrained(t, "g")
	if offsets, lag := b.Offsets(t, "g"), b.Lag(t, "g"); offsets[p] != 1 || lag[p] != 3 {
		t.Errorf("offsets %v, lag %v; want 1 and 3", offsets, lag)
	}
}

func TestMissingCommitsAndGroupsAreNamed(t *testing.T) {
	b := fakebroker.Start(t, fakebroker.Topic("t", 2))
	b.ProduceTo(t, "t", 1, fakebroker.Values("a")...)
	b.SeedOffsets(t, "billing", fakebroker.Offsets{{Topic: "t"}: 0})
	wantError(t, b.Cluster.AwaitDrained(briefly(t), "billing"), "t-1 ends at 1 and has no commit")
	_, err := b.Cluster.Lag(t.Context(), "biling")
	wantError(t, err, `there is no group "biling"`)
}

func BenchmarkProduce(b *testing.B) {
	for _, n := range []int{1, 1000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			broker := fakebroker.Start(b, fakebroker.Topic("t", 12), fakebroker.Retention(1<<20))
			records := fakebroker.Generate(n, func(int) fakebroker.Record { return fakebroker.Record{Value: make([]byte, 100)} })
			for b.Loop() {
				broker.Produce(b, "t", records...)
			}
		})
	}
}
