package history

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

// Partition names one partition of a topic.
type Partition struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

// String returns the partition as Kafka writes it: "orders-3".
func (p Partition) String() string { return p.Topic + "-" + strconv.Itoa(int(p.Index)) }

// Compare orders partitions by topic, then by index.
func (p Partition) Compare(other Partition) int {
	return cmp.Or(strings.Compare(p.Topic, other.Topic), cmp.Compare(p.Index, other.Index))
}

// Partitions is a set of partitions, by topic. Where the protocol tells null
// from empty, nil is null.
type Partitions []TopicPartitions

// TopicPartitions lists some partitions of one topic.
type TopicPartitions struct {
	Topic string `json:"topic"`
	// Incarnation is as in [TopicChange] if the topic was named by its id, and
	// zero if by its name. An id that no topic ever had stands, as text, in Topic.
	Incarnation int32   `json:"incarnation,omitzero"`
	Indexes     []int32 `json:"partitions"`
}

// All yields each partition in the set.
func (ps Partitions) All() iter.Seq[Partition] {
	return func(yield func(Partition) bool) {
		for _, topic := range ps {
			for _, index := range topic.Indexes {
				if !yield(Partition{topic.Topic, index}) {
					return
				}
			}
		}
	}
}

// PartitionData is what a request or a reply says of one partition.
type PartitionData struct {
	Partition
	// Incarnation is as in [TopicPartitions].
	Incarnation int32     `json:"incarnation,omitzero"`
	Error       ErrorCode `json:"error,omitzero"`
	// Offset is the one committed, asked for, found (-1 for none) or, in a
	// Produce reply, given to the first record.
	Offset int64 `json:"offset,omitzero"`
	// Records is how many a Produce request carries.
	Records int32 `json:"records,omitzero"`
	// Log is set in a Fetch reply.
	Log *LogData `json:"log,omitempty"`
}

// LogData is what a Fetch reply shows of a partition's log.
type LogData struct {
	Start         int64 `json:"start,omitzero"`
	HighWatermark int64 `json:"high_watermark,omitzero"`
	LastStable    int64 `json:"last_stable,omitzero"`
	// Spans cover the whole batches sent, in order. The first may begin below
	// the offset asked for. Neighbours that differ only in offsets are merged.
	Spans []Span `json:"spans,omitempty"`
}

// Span is a range of offsets, both ends included.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Control marks transaction markers, which no application sees.
	Control bool `json:"control,omitzero"`
	// Transactional marks records written in a transaction.
	Transactional bool `json:"transactional,omitzero"`
	// Aborted marks records that the reply lists as aborted, which it does only
	// under read_committed.
	Aborted bool `json:"aborted,omitzero"`
	// Sparse marks a batch from which compaction removed some records.
	Sparse bool `json:"sparse,omitzero"`
}
