package contract

import (
	"encoding/json"
	"os"
	"time"
)

// Partition names one partition in an event.
type Partition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// Offset is a committed position: the next record to read.
type Offset struct {
	Partition
	Offset int64 `json:"offset"`
}

type event struct {
	Timestamp int64       `json:"timestamp"`
	Name      string      `json:"name"`
	Count     int         `json:"count,omitzero"`
	Entries   []partition `json:"partitions,omitzero"`
	Offsets   []Offset    `json:"offsets,omitzero"`
	Success   *bool       `json:"success,omitzero"`
	Error     string      `json:"error,omitzero"`
}

type partition struct {
	Partition
	Count     int    `json:"count,omitzero"`
	MinOffset *int64 `json:"minOffset,omitzero"`
	MaxOffset *int64 `json:"maxOffset,omitzero"`
}

// Started prints startup_complete.
func Started() { emit(event{Name: "startup_complete"}) }

// Assigned prints partitions_assigned.
func Assigned(partitions map[string][]int32) {
	emit(event{Name: "partitions_assigned", Entries: list(partitions)})
}

// Revoked prints partitions_revoked, which also stands for lost partitions.
func Revoked(partitions map[string][]int32) {
	emit(event{Name: "partitions_revoked", Entries: list(partitions)})
}

// Consumed prints records_consumed for count records from first to last.
// Printing is the adapter's processing, so it comes before any commit.
func Consumed(p Partition, count int, first, last int64) {
	emit(event{Name: "records_consumed", Count: count, Entries: []partition{{p, count, &first, &last}}})
}

// Committed prints offsets_committed, as a failure unless err is nil.
func Committed(offsets []Offset, err error) {
	e := event{Name: "offsets_committed", Offsets: offsets, Success: new(err == nil)}
	if err != nil {
		e.Error = err.Error()
	}
	emit(e)
}

func list(partitions map[string][]int32) []partition {
	entries := []partition{}
	for topic, numbers := range partitions {
		for _, number := range numbers {
			entries = append(entries, partition{Partition: Partition{topic, number}})
		}
	}
	return entries
}

// emit makes one write, which os.File serialises between goroutines.
func emit(e event) {
	e.Timestamp = time.Now().UnixMilli()
	if err := json.NewEncoder(os.Stdout).Encode(e); err != nil {
		exit(1, "fatal: %v", err)
	}
}
