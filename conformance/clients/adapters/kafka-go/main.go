// Command kafka-go is an at-least-once consumer on kafka-go's Reader: it hands
// each message to CommitMessages after processing it. Periodic commits do not
// say how they ended, so offsets_committed is never printed.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"reflect"
	"strings"
	"sync"

	"github.com/segmentio/kafka-go"

	"example.com/fakebroker/conformance/clients/adapters/contract"
)

var balancers = map[string]kafka.GroupBalancer{
	"eager/range":      kafka.RangeGroupBalancer{},
	"eager/roundrobin": kafka.RoundRobinGroupBalancer{},
}

func main() { contract.Main(consume) }

func consume(ctx context.Context, s contract.Settings) error {
	if s.InstanceID != "" {
		contract.Lacks("static membership")
	}
	config := configure(s)
	contract.Started()
	reader := kafka.NewReader(config)
	defer reader.Close()
	for ctx.Err() == nil {
		m, err := reader.FetchMessage(ctx)
		if err == nil {
			contract.Consumed(contract.Partition{Topic: m.Topic, Partition: int32(m.Partition)}, 1, m.Offset, m.Offset)
			err = reader.CommitMessages(context.WithoutCancel(ctx), m)
		}
		if fatal(err) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			log.Printf("retrying after: %v", err)
		}
	}
	return nil
}

func fatal(err error) bool {
	if code, ok := errors.AsType[kafka.Error](err); ok {
		return contract.Fatal(int16(code))
	}
	return errors.Is(err, io.ErrClosedPipe)
}

func configure(s contract.Settings) kafka.ReaderConfig {
	return kafka.ReaderConfig{
		Brokers:        s.Bootstrap,
		Dialer:         &kafka.Dialer{ClientID: s.Name, Timeout: s.RequestTimeout()},
		GroupID:        s.Group,
		GroupTopics:    s.Topics,
		GroupBalancers: []kafka.GroupBalancer{contract.Assignor(s, balancers)},
		StartOffset:    kafka.FirstOffset,
		Logger:         &ownership{},
		ErrorLogger:    log.Default(),

		SessionTimeout:         s.Session,
		HeartbeatInterval:      s.Heartbeat,
		RebalanceTimeout:       s.RebalanceTimeout(),
		CommitInterval:         s.CommitInterval,
		WatchPartitionChanges:  true,
		PartitionWatchInterval: s.MetadataRefresh,
		MaxWait:                s.Session / 4, // also the read deadline, so a shorter one keeps breaking connections
		ReadBatchTimeout:       s.RequestTimeout(),
		JoinGroupBackoff:       s.Backoff(),
		ReadBackoffMin:         s.Backoff(),
		ReadBackoffMax:         4 * s.Backoff(),
	}
}

// ownership learns the assignment from the Reader's log, the only place where
// a Reader tells of it. It feeds the events and never steers the consumer.
type ownership struct {
	mu    sync.Mutex
	owned map[string][]int32
}

func (o *ownership) Printf(format string, args ...any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case strings.HasPrefix(format, "subscribed to topics and partitions"):
		o.owned = map[string][]int32{}
		for _, key := range reflect.ValueOf(args[0]).MapKeys() {
			topic := key.FieldByName("topic").String()
			o.owned[topic] = append(o.owned[topic], int32(key.FieldByName("partition").Int()))
		}
		contract.Assigned(o.owned)
	case strings.HasPrefix(format, "stopped commit for group"):
		contract.Revoked(o.owned)
	}
}
