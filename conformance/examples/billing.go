package examples

import "github.com/IBM/sarama"

// billing stands for the handler that a sarama application already has.
type billing struct {
	charge func(topic string, partition int32, offset int64)
}

func (billing) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (billing) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (b billing) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		b.charge(message.Topic, message.Partition, message.Offset)
		session.MarkMessage(message, "")
	}
	return nil
}
