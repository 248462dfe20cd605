package control

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"example.com/fakebroker"
)

const (
	// MaxRecords is how many records one call may produce.
	MaxRecords = 100_000
	// MaxRecordBytes is a little under Kafka's limit on a batch.
	MaxRecordBytes = 1_000_000
	// anyPartition leaves the choice to the key.
	anyPartition = -1
)

// Record holds each of its byte strings as text or, if need be, as base64.
type Record struct {
	Partition   *int32    `json:"partition,omitempty"`
	Key         *string   `json:"key,omitempty"`
	KeyBase64   []byte    `json:"key_base64,omitempty"`
	Value       *string   `json:"value,omitempty"`
	ValueBase64 []byte    `json:"value_base64,omitempty"`
	Headers     []header  `json:"headers,omitempty"`
	Timestamp   time.Time `json:"timestamp,omitzero"`
}

type header struct {
	Key         string  `json:"key"`
	Value       *string `json:"value,omitempty"`
	ValueBase64 []byte  `json:"value_base64,omitempty"`
}

type storedRecord struct {
	Record
	Offset int64 `json:"offset"`
}

type place struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

func (r Record) decode() (fakebroker.Record, error) {
	size, ambiguous := 0, false
	bytesOf := func(text *string, binary []byte) []byte {
		if text != nil {
			ambiguous = ambiguous || binary != nil
			binary = []byte(*text)
		}
		size += len(binary)
		return binary
	}
	decoded := fakebroker.Record{Key: bytesOf(r.Key, r.KeyBase64), Value: bytesOf(r.Value, r.ValueBase64), Timestamp: r.Timestamp}
	for _, h := range r.Headers {
		const framing = 10
		size += len(h.Key) + framing
		decoded.Headers = append(decoded.Headers, fakebroker.Header{Key: h.Key, Value: bytesOf(h.Value, h.ValueBase64)})
	}
	switch {
	case ambiguous:
		return decoded, errors.New("a key or value is given both as text and as base64")
	case size > MaxRecordBytes:
		return decoded, fmt.Errorf("%d bytes is over the limit of %d", size, MaxRecordBytes)
	}
	return decoded, nil
}

func viewRecord(r fakebroker.Record) storedRecord {
	view := Record{Partition: &r.Partition, Timestamp: r.Timestamp}
	view.Key, view.KeyBase64 = spell(r.Key)
	view.Value, view.ValueBase64 = spell(r.Value)
	for _, h := range r.Headers {
		text, binary := spell(h.Value)
		view.Headers = append(view.Headers, header{h.Key, text, binary})
	}
	return storedRecord{view, r.Offset}
}

func spell(data []byte) (text *string, binary []byte) {
	if data == nil || !utf8.Valid(data) {
		return nil, data
	}
	return new(string(data)), nil
}

func readRecords(c *call) error {
	topic, err := c.topicInPath(nil)
	if err != nil {
		return err
	}
	records, err := c.run.Records(c.Context(), topic.Name)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, convert(records, viewRecord))
}

// Production is the body of POST /v1/topics/{topic}/records.
type Production struct {
	Records []Record `json:"records"`
	Count   int      `json:"count"`
}

// batch is the records bound for one partition, and their places in the request.
type batch struct {
	records []fakebroker.Record
	indexes []int
}

// batches checks every record before any is written.
func (b Production) batches(topic fakebroker.TopicInfo) (map[int32]batch, error) {
	switch total := b.Count + len(b.Records); {
	case b.Count != 0 && b.Records != nil:
		return nil, errors.New(`give "records" or "count", not both`)
	case total < 1 || total > MaxRecords:
		return nil, fmt.Errorf(`want "records" or a "count" of 1 to %d, not %d`, MaxRecords, total)
	}
	for n := range b.Count {
		b.Records = append(b.Records, Record{Value: new(strconv.Itoa(n))})
	}
	batches := map[int32]batch{}
	for i, r := range b.Records {
		decoded, err := r.decode()
		partition := int32(anyPartition)
		if r.Partition != nil {
			if partition = *r.Partition; partition < 0 || int(partition) >= len(topic.Partitions) {
				err = fmt.Errorf("no partition %d: topic %q has 0 to %d", partition, topic.Name, len(topic.Partitions)-1)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("records[%d]: %w", i, err)
		}
		batches[partition] = batch{append(batches[partition].records, decoded), append(batches[partition].indexes, i)}
	}
	return batches, nil
}

func produce(c *call) error {
	var body Production
	topic, err := c.topicInPath(&body)
	if err != nil {
		return err
	}
	batches, err := body.batches(topic)
	if err != nil {
		return err
	}
	places := make([]place, body.Count+len(body.Records))
	for _, partition := range slices.Sorted(maps.Keys(batches)) {
		batch := batches[partition]
		var placed []fakebroker.Record
		if partition == anyPartition {
			placed, err = c.run.Produce(c.Context(), topic.Name, batch.records...)
		} else {
			placed, err = c.run.ProduceTo(c.Context(), topic.Name, partition, batch.records...)
		}
		if err != nil {
			// Not a 4xx, which would say that nothing was written.
			return refuse(http.StatusServiceUnavailable, "%v; some records may have been written", err)
		}
		for i, r := range placed {
			places[batch.indexes[i]] = place{r.Partition, r.Offset}
		}
	}
	return c.reply(http.StatusOK, places)
}
