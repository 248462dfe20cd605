package fakebroker

import "time"

// Record is one Kafka record.
type Record struct {
	Key     []byte
	Value   []byte
	Headers []Header
	// Timestamp defaults to the time of producing.
	Timestamp time.Time

	// Partition and Offset are set in the records that the broker returns, and
	// ignored in those given to it.
	Partition int32
	Offset    int64
}

// Header is one of a record's headers.
type Header struct {
	Key   string
	Value []byte
}

// Values returns a record for each value, with no key.
func Values(values ...string) []Record {
	return Generate(len(values), func(i int) Record { return Record{Value: []byte(values[i])} })
}

// Generate returns n records made by a function of their index.
func Generate(n int, record func(i int) Record) []Record {
	records := make([]Record, n)
	for i := range records {
		records[i] = record(i)
	}
	return records
}
