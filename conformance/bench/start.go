package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker"
)

// embedders start a broker in this process, as a test does.
var embedders = map[string]func() (addrs []string, stop func(), err error){
	us: func() ([]string, func(), error) {
		cluster, err := fakebroker.New(fakebroker.Topic(topic, 1))
		if err != nil {
			return nil, nil, err
		}
		return cluster.Addrs(), func() { cluster.Close() }, nil
	},
	kfakePeer: func() ([]string, func(), error) {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic))
		if err != nil {
			return nil, nil, err
		}
		return cluster.ListenAddrs(), cluster.Close, nil
	},
}

func (b *bench) start(ctx context.Context) []line {
	embedded := slices.DeleteFunc(slices.Clone(b.servers), func(kind string) bool { return embedders[kind] == nil })
	lives := medians(embedded, b.size(40*b.repeats, 1), func(kind string) (time.Duration, error) { return liveOnce(ctx, kind) })
	launches := medians([]string{us}, b.size(4*b.repeats, 1), func(string) (time.Duration, error) { return b.launchOnce(ctx) })
	return []line{
		{"In a Go test: start, produce, join, read the record, close", milliseconds, lives, []goal{atLeast(1, kfakePeer)}},
		{"`fakebroker serve` is ready", milliseconds, launches, []goal{atMost(0.020)}},
	}
}

// medians has the servers take turns at something that needs no process of its own.
func medians(servers []string, repeats int, once func(kind string) (time.Duration, error)) figures {
	got, took, spent := figures{}, map[string][]float64{}, map[string]time.Duration{}
	for range repeats {
		for _, kind := range servers {
			if got[kind].err != nil || spent[kind] > 2*enough {
				continue
			}
			d, err := once(kind)
			took[kind], spent[kind] = append(took[kind], d.Seconds()), spent[kind]+d
			got[kind] = figure{median(took[kind]), err}
		}
	}
	return got
}

func liveOnce(ctx context.Context, kind string) (took time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer func(began time.Time) { took = time.Since(began) }(time.Now())
	addrs, stop, err := embedders[kind]()
	if err != nil {
		return 0, err
	}
	defer stop()
	producer, err := kgo.NewClient(kgo.SeedBrokers(addrs...), kgo.ProducerLinger(0))
	if err != nil {
		return 0, err
	}
	defer producer.Close()
	if err := producer.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte("first")}).FirstErr(); err != nil {
		return 0, err
	}
	consumer, err := kgo.NewClient(kgo.SeedBrokers(addrs...), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics(topic))
	if err != nil {
		return 0, err
	}
	defer consumer.Close()
	polled := consumer.PollFetches(ctx)
	if records := polled.Records(); len(records) != 1 || string(records[0].Value) != "first" {
		return 0, fmt.Errorf("read %d records, and errors %v", len(records), polled.Errors())
	}
	return 0, nil
}

func (b *bench) launchOnce(ctx context.Context) (time.Duration, error) {
	cmd, err := b.fakebroker(ctx, "serve", "--quiet", "--listen", "127.0.0.1:0", "--topic", topic+":10")
	if err != nil {
		return 0, err
	}
	began := time.Now()
	s, err := b.launch(us, cmd)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	return time.Since(began), nil
}
