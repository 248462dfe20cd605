//go:build synctests

package examples

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/segmentio/kafka-go"

	"example.com/fakebroker/scenario"
)

// These libraries cannot run in virtual time, with env.Dial or without.
func TestVirtualTimeIsRefusedWithAReason(t *testing.T) {
	for name, c := range map[string]struct {
		consumer scenario.Func
		cause    string
	}{
		"sarama":               {saramaConsumer(true), "stands still"},
		"kafka-go":             {kafkaGoConsumer(true), "stands still"},
		"sarama, own dialer":   {saramaConsumer(false), "env.Dial"},
		"kafka-go, own dialer": {kafkaGoConsumer(false), "env.Dial"},
	} {
		t.Run(name, func(t *testing.T) {
			x, err := scenario.Runner{Consumer: c.consumer, VirtualTime: t}.Explore(t.Context(), scenario.Generator{}.Scenarios())
			if text := fmt.Sprint(err); !strings.Contains(text, c.cause) || !strings.Contains(text, "leave Runner.VirtualTime unset") {
				t.Errorf("want %q and the way to real time, got: %v\n%s\n%v", c.cause, err, x, x.Failed)
			}
			t.Log(err)
		})
	}
}

type envDialer struct{ env *scenario.Env }

func (d envDialer) Dial(network, address string) (net.Conn, error) {
	return d.env.Dial(context.Background(), network, address)
}

func saramaConsumer(throughEnv bool) scenario.Func {
	return func(ctx context.Context, env *scenario.Env) error {
		config := sarama.NewConfig()
		config.Consumer.Offsets.Initial = sarama.OffsetOldest
		config.Net.Proxy.Enable, config.Net.Proxy.Dialer = throughEnv, envDialer{env}
		consumer, err := sarama.NewConsumerGroup(env.Addrs, env.Group, config)
		if err != nil {
			return err
		}
		defer consumer.Close()
		for ; ctx.Err() == nil; time.Sleep(env.Heartbeat) {
			_ = consumer.Consume(ctx, env.Topics, billing{env.Processed})
		}
		return nil
	}
}

func kafkaGoConsumer(throughEnv bool) scenario.Func {
	return func(ctx context.Context, env *scenario.Env) error {
		config := kafka.ReaderConfig{
			Brokers: env.Addrs, GroupID: env.Group, Topic: env.Topic, WatchPartitionChanges: true,
			SessionTimeout: env.SessionTimeout, HeartbeatInterval: env.Heartbeat, RebalanceTimeout: env.RebalanceTimeout,
			PartitionWatchInterval: env.MetadataRefresh, MaxWait: 10 * env.FetchWait, JoinGroupBackoff: env.Heartbeat,
		}
		if throughEnv {
			config.Dialer = &kafka.Dialer{DialFunc: env.Dial}
		}
		reader := kafka.NewReader(config)
		defer reader.Close()
		for ctx.Err() == nil {
			_, _ = reader.ReadMessage(ctx)
		}
		return nil
	}
}
