package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/suggest"
	"example.com/fakebroker/wire/internal/catalog"
)

// adminTimeoutMillis is how long a real cluster may take over a change.
const adminTimeoutMillis = 30_000

// CreateTopic creates a topic.
func (f *Front) CreateTopic(ctx context.Context, name string, partitions int32) error {
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, partitions, -1
	req := &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}, TimeoutMillis: adminTimeoutMillis}
	resp, err := ask[*kmsg.CreateTopicsResponse](ctx, f, req)
	if err == nil {
		err = firstError(resp.Topics, func(t kmsg.CreateTopicsResponseTopic) (int16, *string) { return t.ErrorCode, t.ErrorMessage })
	}
	if err == nil {
		err = f.awaitPartitions(ctx, name, partitions)
	}
	return wrap(err, "create topic %q", name)
}

// awaitPartitions waits until a real cluster, which answers a change before its brokers know of it, serves them.
func (f *Front) awaitPartitions(ctx context.Context, name string, count int32) error {
	if f.embedded != nil {
		return nil
	}
	return f.persist(ctx, kerr.IsRetriable, func() error {
		topics, err := f.Topics(ctx, name)
		if err == nil && len(topics[0].Partitions) < int(count) {
			return kerr.UnknownTopicOrPartition
		}
		return err
	})
}

// DeleteTopic deletes a topic, and every group's offsets in it.
func (f *Front) DeleteTopic(ctx context.Context, name string) error {
	resp, err := ask[*kmsg.DeleteTopicsResponse](ctx, f, &kmsg.DeleteTopicsRequest{TopicNames: []string{name}, TimeoutMillis: adminTimeoutMillis})
	if err == nil {
		err = firstError(resp.Topics, func(t kmsg.DeleteTopicsResponseTopic) (int16, *string) { return t.ErrorCode, t.ErrorMessage })
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		err = f.noTopic(name)
	}
	return wrap(err, "delete topic")
}

// AddPartitions grows a topic by n partitions.
func (f *Front) AddPartitions(ctx context.Context, name string, n int32) error {
	if n < 1 || n > MaxPartitions {
		return fmt.Errorf("add %d partitions to %q: want 1 to %d; a topic can only grow", n, name, MaxPartitions)
	}
	for tried := int32(0); ; {
		count, err := f.PartitionCount(ctx, name)
		if err != nil {
			return wrap(err, "add partitions")
		}
		count += n
		req := &kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: count}}, TimeoutMillis: adminTimeoutMillis}
		resp, err := ask[*kmsg.CreatePartitionsResponse](ctx, f, req)
		if err == nil {
			err = firstError(resp.Topics, func(t kmsg.CreatePartitionsResponseTopic) (int16, *string) { return t.ErrorCode, t.ErrorMessage })
		}
		if err == nil {
			err = f.awaitPartitions(ctx, name, count)
		}
		// Someone else may have grown it in between.
		if !errors.Is(err, kerr.InvalidPartitions) || count == tried {
			return wrap(err, "add partitions to %q", name)
		}
		tried = count
	}
}

func (f *Front) recreateTopic(ctx context.Context, name string, partitions int32) error {
	count, err := f.PartitionCount(ctx, name)
	if err != nil {
		return err
	}
	if err := f.DeleteTopic(ctx, name); err != nil {
		return err
	}
	return f.CreateTopic(ctx, name, cmp.Or(partitions, count))
}

func (f *Front) advanceLogStart(ctx context.Context, p history.Partition, offset int64) error {
	if _, err := f.leader(ctx, p); err != nil {
		return err
	}
	topic := kmsg.DeleteRecordsRequestTopic{Topic: p.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: p.Index, Offset: offset}}}
	resp, err := ask[*kmsg.DeleteRecordsResponse](ctx, f, &kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{topic}, TimeoutMillis: adminTimeoutMillis})
	if err == nil && len(resp.Topics) > 0 {
		err = firstError(resp.Topics[0].Partitions, func(p kmsg.DeleteRecordsResponseTopicPartition) (int16, *string) { return p.ErrorCode, nil })
	}
	return wrap(err, "delete the records of %s below %d", p, offset)
}

// firstError returns the first failure among a reply's answers, in the broker's own words if it has any.
func firstError[T any](answers []T, outcome func(T) (code int16, message *string)) error {
	for _, answer := range answers {
		switch code, message := outcome(answer); {
		case code == kerr.TopicAlreadyExists.Code:
			return &brokerError{kerr.TopicAlreadyExists, "it exists already"}
		case code != 0 && message != nil:
			return &brokerError{kerr.TypedErrorForCode(code), *message}
		case code != 0:
			return kerr.ErrorForCode(code)
		}
	}
	return nil
}

// A brokerError is one of Kafka's error codes, with a message that says more than the code's own.
type brokerError struct {
	code    *kerr.Error
	message string
}

func (e *brokerError) Error() string { return e.message }
func (e *brokerError) Unwrap() error { return e.code }

func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

func (f *Front) noTopic(name string) error {
	return &brokerError{kerr.UnknownTopicOrPartition, fmt.Sprintf("no topic named %q (%s)", name, suggest.Hint(name, f.topics.Names()))}
}

func noPartition(p history.Partition, count int32) error {
	return &brokerError{kerr.UnknownTopicOrPartition, fmt.Sprintf("no partition %s: the topic has 0 to %d", p, count-1)}
}

func (f *Front) checkPartition(p history.Partition) error {
	switch topic, exists := f.topics.Get(p.Topic); {
	case !exists:
		return f.noTopic(p.Topic)
	case p.Index < 0 || p.Index >= topic.Partitions:
		return noPartition(p, topic.Partitions)
	}
	return nil
}

func (f *Front) learnTopic(name string, id [16]byte, partitions int32, kind history.TopicChangeKind) {
	f.recorder.Add(history.Event{Topic: f.topics.Put(name, id, partitions).Change(kind)})
}

func (f *Front) forgetTopic(topic catalog.Topic) {
	f.topics.Delete(topic.Name)
	topic.Partitions = 0
	f.recorder.Add(history.Event{Topic: topic.Change(history.TopicDeleted)})
}

func (f *Front) recordLogStarts(resp *kmsg.DeleteRecordsResponse) {
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 {
				f.recordLogStart(history.Partition{Topic: t.Topic, Index: p.Partition}, p.LowWatermark)
			}
		}
	}
}

func (f *Front) recordLogStart(p history.Partition, start int64) {
	if topic, ok := f.topics.Get(p.Topic); ok {
		change := topic.Change(history.LogStartMoved)
		change.Partition, change.LogStart = p.Index, start
		f.recorder.Add(history.Event{Topic: change})
	}
}
