package coordinator_test

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

// A member joins, gets every partition, and goes silent.
func Example() {
	c, now := coordinator.New(coordinator.Config{}), time.Now()
	c.SetTopic(now, coordinator.Topic{Name: "orders", ID: [16]byte{1}, Partitions: 3})

	join := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	join.Version, join.Group, join.MemberID, join.RebalanceTimeoutMillis = 1, "billing", "a", 30_000
	join.SubscribedTopicNames, join.Topics = []string{"orders"}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	reply := c.Handle(now, coordinator.Request{Body: join}).Replies[0].Body.(*kmsg.ConsumerGroupHeartbeatResponse)
	fmt.Println("epoch", reply.MemberEpoch, "partitions", reply.Assignment.Topics[0].Partitions)

	deadline, _ := c.NextDeadline()
	event := c.Advance(deadline).Events[0]
	fmt.Println(event.At.Sub(now), event.Kind, event.Member, event.Cause)
	// Output:
	// epoch 2 partitions [0 1 2]
	// 45s member-removed a session-timeout
}
