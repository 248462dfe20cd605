package fidelity

import (
	"context"
	"strconv"
	"time"

	"example.com/fakebroker/conformance/kafka"
	"github.com/twmb/franz-go/pkg/kgo"
)

// testWordCount kills a Streams application in mid-stream and starts another
// with no local state. Readers of committed data must see each word counted 1, 2, 3 and so on.
func testWordCount(s *server) {
	const partitions, linesPerBatch, line = 2, 200, "to be or not to be"
	perLine := map[string]int{"to": 2, "be": 2, "or": 1, "not": 1}
	s.createTopic("lines", partitions)
	s.createTopic("counts", partitions)
	startApplication := func() *process {
		return s.start(func(string) {}, kafka.Script, "tool", "testdata/WordCount.java", s.bootstrap, s.TempDir())
	}
	reader := newClient(s.T, s.bootstrap, kgo.ConsumeTopics("counts"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	counts := map[string]int{}
	awaitBatches := func(batches int) {
		ctx, cancel := context.WithTimeout(s.Context(), patience)
		defer cancel()
		for word, times := range perLine {
			for counts[word] < times*batches*partitions*linesPerBatch {
				fetches := reader.PollFetches(ctx)
				s.must(fetches.Err())
				fetches.EachRecord(func(r *kgo.Record) {
					if counts[string(r.Key)]++; string(r.Value) != strconv.Itoa(counts[string(r.Key)]) {
						s.Fatalf("count %d of %q is %s", counts[string(r.Key)], r.Key, r.Value)
					}
				})
			}
		}
	}

	s.produce("lines", partitions, linesPerBatch, line)
	first := startApplication()
	awaitBatches(1)

	written := s.recordsIn("counts")
	s.produce("lines", partitions, linesPerBatch, line)
	s.await("the second batch to begin", func() bool { return s.recordsIn("counts") > written+partitions })
	first.kill()

	startApplication()
	s.produce("lines", partitions, linesPerBatch, line)
	awaitBatches(3)
	s.await("the application to commit all its input", func() bool {
		offsets, _ := s.admin.FetchOffsets(s.Context(), "word-count") // an error only means another try
		return offsets["lines"][0].At == 3*linesPerBatch && offsets["lines"][1].At == 3*linesPerBatch
	})
	for word, times := range perLine {
		if want := times * 3 * partitions * linesPerBatch; counts[word] != want {
			s.Errorf("%q was counted %d times, want %d", word, counts[word], want)
		}
	}
}

// recordsIn counts all that a topic holds, committed or not.
func (s *server) recordsIn(topic string) (total int64) {
	s.Helper()
	ends, err := s.admin.ListEndOffsets(s.Context(), topic)
	s.must(err)
	for _, end := range ends[topic] {
		total += end.Offset
	}
	return total
}
