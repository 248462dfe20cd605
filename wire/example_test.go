package wire_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire"
)

func Example() {
	ctx := context.Background()
	front, err := wire.New(wire.Config{AutoCreateTopics: true})
	if err != nil {
		log.Panic(err)
	}
	defer front.Close()
	endpoint, err := front.Endpoint("writer", 0)
	if err != nil {
		log.Panic(err)
	}
	if _, err := front.Inject(faults.Fail("writer", kerr.MessageTooLarge, history.APIProduce).Once()); err != nil {
		log.Panic(err)
	}

	client, err := kgo.NewClient(kgo.SeedBrokers(endpoint.Addrs()...), kgo.AllowAutoTopicCreation(), kgo.DefaultProduceTopic("orders"))
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	for range 2 {
		client.ProduceSync(ctx, kgo.StringRecord("hello"))
	}

	for _, event := range front.Recorder().Snapshot().Events {
		if x := event.Exchange; x != nil && x.API == history.APIProduce {
			fmt.Println(event.Client, x.Reply.Partitions[0].Partition, x.Reply.Partitions[0].Error)
		}
	}
	// Output:
	// writer orders-0 MESSAGE_TOO_LARGE
	// writer orders-0 NONE
}
