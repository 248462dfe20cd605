package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/internal/fidelity"
)

const (
	recordBytes = 1 << 10
	// producers is how many connections there are, each with its own partition and one request in flight.
	producers = 4
	// reread is how many of a partition's last batches are fetched, again and again: the mock keeps only 5 MB.
	reread = 4
)

func (b *bench) records(ctx context.Context) (lines []line) {
	for _, shape := range []struct{ records, batches int }{{512, 64}, {16, 1024}} {
		batch, batches := encodeBatch(shape.records), b.size(shape.batches, reread)
		run := func(ctx context.Context, to *server) ([]float64, error) {
			return moveRecords(ctx, to, batch, int64(shape.records), batches)
		}
		got := b.compare(ctx, trial{name: fmt.Sprint("records-", shape.records), servers: brokers, limit: 20 * time.Second, figures: 2, run: run})
		for i, work := range []string{"Produce", "Fetch"} {
			lines = append(lines, line{fmt.Sprintf("%s, batches of %d KiB", work, shape.records), megabyteRate, got[i], []goal{atLeast(0.9, kfakePeer)}})
		}
	}
	return lines
}

func moveRecords(ctx context.Context, to *server, batch []byte, records int64, batches int) (rates []float64, err error) {
	s, err := open(ctx, to, producers)
	if err != nil {
		return nil, err
	}
	defer s.close()
	conns := make([]*fidelity.Conn, producers)
	for i := range conns {
		if conns[i], err = s.dial(fmt.Sprint("c", i)); err != nil {
			return nil, err
		}
	}
	s.startClock()
	for _, move := range []func(partition, n int) error{
		func(p, n int) error { return produce(conns[p], int32(p), batch, int64(n)*records) },
		func(p, n int) error { return fetch(conns[p], int32(p), batch, int64(batches-1-n%reread)*records) },
	} {
		began := time.Now()
		err := s.together(producers, func(p int) (err error) {
			for n := 0; n < batches && err == nil; n++ {
				err = move(p, n)
			}
			return err
		})
		if err != nil {
			return rates, err
		}
		rates = append(rates, float64(producers*batches*len(batch))/time.Since(began).Seconds())
	}
	return rates, nil
}

func produce(c *fidelity.Conn, partition int32, batch []byte, offset int64) error {
	reply, err := fidelity.Ask[*kmsg.ProduceResponse](c, &kmsg.ProduceRequest{Version: 7, Acks: -1, TimeoutMillis: timeoutMillis, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}}},
	}})
	if err != nil {
		return err
	}
	if p := reply.Topics[0].Partitions[0]; p.ErrorCode != 0 || p.BaseOffset != offset {
		return fmt.Errorf("a batch for offset %d got offset %d and error %d", offset, p.BaseOffset, p.ErrorCode)
	}
	return nil
}

// The places in a batch of its length and of its checksum. Each covers all that follows it.
const lengthAt, checksumAt = 8, 17

func fetch(c *fidelity.Conn, partition int32, batch []byte, offset int64) error {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.MaxWaitMillis, req.Topics = 11, 1, 500, []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{
		{Partition: partition, CurrentLeaderEpoch: -1, FetchOffset: offset, LogStartOffset: -1, PartitionMaxBytes: int32(len(batch))},
	}}}
	reply, err := fidelity.Ask[*kmsg.FetchResponse](c, req)
	if err != nil {
		return err
	}
	if len(reply.Topics) == 0 {
		return fmt.Errorf("a fetch got error %d", reply.ErrorCode)
	}
	got := reply.Topics[0].Partitions[0].RecordBatches
	if len(got) < len(batch) || int64(binary.BigEndian.Uint64(got)) != offset || !bytes.Equal(got[checksumAt:len(batch)], batch[checksumAt:]) {
		return fmt.Errorf("the %d bytes fetched from offset %d are not those produced", len(got), offset)
	}
	return nil
}

func encodeBatch(records int) []byte {
	now, noise := time.Now().UnixMilli(), rand.NewChaCha8([32]byte{})
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: int32(records), LastOffsetDelta: int32(records - 1),
	}
	for i := range batch.NumRecords {
		record := kmsg.Record{OffsetDelta: i, Value: make([]byte, recordBytes)}
		_, _ = noise.Read(record.Value)
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	encoded := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthAt:], uint32(len(encoded)-lengthAt-4))
	binary.BigEndian.PutUint32(encoded[checksumAt:], crc32.Checksum(encoded[checksumAt+4:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded
}
