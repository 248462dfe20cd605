package digest

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

func header(first int64, span, records int32, attributes int16, producer int64) []byte {
	b := kmsg.RecordBatch{FirstOffset: first, Length: 49, Magic: 2, Attributes: attributes, LastOffsetDelta: span - 1, NumRecords: records, ProducerID: producer}
	return b.AppendTo(nil)
}

func TestSpans(t *testing.T) {
	const transactional, marker = 0x10, 0x30
	p := &kmsg.FetchResponseTopicPartition{
		AbortedTransactions: []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 7, FirstOffset: 24}, {ProducerID: 8, FirstOffset: 20}},
		RecordBatches: slices.Concat(
			header(0, 2, 2, 0, -1), header(2, 3, 3, 0, -1), header(7, 1, 1, 0, -1), header(8, 5, 2, 0, -1),
			header(20, 1, 1, transactional, 8), header(21, 1, 1, transactional, 7), header(22, 1, 1, marker, 7), header(23, 1, 1, marker, 8),
			header(24, 1, 1, transactional, 7), header(25, 1, 1, transactional, 8), header(26, 9, 9, 0, -1)[:60],
		),
	}
	want := []history.Span{
		{First: 0, Last: 4}, {First: 7, Last: 7}, {First: 8, Last: 12, Sparse: true},
		{First: 20, Last: 20, Transactional: true, Aborted: true}, {First: 21, Last: 21, Transactional: true}, {First: 22, Last: 23, Control: true},
		{First: 24, Last: 24, Transactional: true, Aborted: true}, {First: 25, Last: 25, Transactional: true},
	}
	if diff := cmp.Diff(want, spans(p)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
