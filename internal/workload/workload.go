// Package workload records the history of a busy, correct group, for benchmarks of what reads histories.
package workload

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"example.com/fakebroker"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
)

const (
	members    = 12
	partitions = 3 * members
	// restartEvery is how many rounds of producing, fetching and committing pass between two restarts of a member.
	restartEvery = 100
)

// Record plays a KIP-848 group until the history holds at least so many events.
// Members fetch and commit three partitions each, and restart in turn. With
// reports, each fetch brings ten records a partition, and each of them is
// reported as processed. The names of the topic, the group and the clients begin with prefix.
func Record(ctx context.Context, prefix string, events int, reports bool) (*history.History, error) {
	r := run{topic: prefix + "-orders", group: prefix + "-billing", reports: reports}
	var err error
	if r.Cluster, err = fakebroker.New(fakebroker.InMemory(), fakebroker.Topic(r.topic, partitions)); err != nil {
		return nil, err
	}
	defer r.Close()
	client, err := r.Client(prefix + "-producer")
	if err != nil {
		return nil, err
	}
	r.producer, err = kgo.NewClient(kgo.SeedBrokers(client.Addrs()...), kgo.Dialer(client.DialContext),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return nil, err
	}
	defer r.producer.Close()
	var seen atomic.Int64
	r.WatchChanges(func(*history.Event) { seen.Add(1) })
	for round := 0; int(seen.Load()) < events; round++ {
		if round%restartEvery == 0 {
			if err := r.restart(ctx, prefix, round/restartEvery%members); err != nil {
				return nil, err
			}
		}
		if err := r.round(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.each(func(m *member.Member) error { return m.Leave(ctx) }); err != nil {
		return nil, err
	}
	return r.History(), nil
}

type run struct {
	*fakebroker.Cluster
	topic, group string
	reports      bool
	producer     *kgo.Client
	members      [members]*member.Member
}

// restart replaces one member, and starts those that have yet to.
func (r *run) restart(ctx context.Context, prefix string, which int) error {
	if old := r.members[which]; old != nil {
		if err := old.Leave(ctx); err != nil {
			return err
		}
		r.members[which] = nil
	}
	for i := range r.members {
		if r.members[i] != nil {
			continue
		}
		client, err := r.Client(fmt.Sprint(prefix, "-worker-", i))
		if err != nil {
			return err
		}
		config := member.Config{
			Addr: client.Addrs()[0], Dial: client.DialContext, Group: r.group, Topics: []string{r.topic}, KIP848: true, FetchWait: time.Millisecond,
		}
		if r.reports {
			config.Handle = func(p history.Partition, offset int64) { client.Processed(p.Topic, p.Index, offset) }
		}
		r.members[i] = member.New(config)
	}
	return nil
}

func (r *run) round(ctx context.Context) error {
	var records []*kgo.Record
	count := int32(partitions)
	if r.reports {
		count *= 10
	}
	for i := range count {
		records = append(records, &kgo.Record{Topic: r.topic, Partition: i % partitions, Value: []byte("order")})
	}
	if err := r.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	return r.each(func(m *member.Member) error {
		if err := m.Step(ctx); err != nil {
			return err
		}
		return m.Poll(ctx)
	})
}

func (r *run) each(do func(*member.Member) error) error {
	var all errgroup.Group
	for _, m := range r.members {
		all.Go(func() error { return do(m) })
	}
	return all.Wait()
}
