package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func recordsOf(raw []byte) []byte {
	const header = 61
	return raw[header:]
}

func compress(codec kgo.CompressionCodec, plain []byte) ([]byte, kgo.CompressionCodecType) {
	if compressor := must(kgo.DefaultCompressor(codec)); compressor != nil {
		return compressor.Compress(new(bytes.Buffer), plain)
	}
	return plain, kgo.CodecNone
}

// offer produces a batch to partition 0, beside a sound one to partition 1, and returns the first's error.
func (c *client) offer(raw []byte) string {
	c.t.Helper()
	req := produceRequest(9, 1, 0, 1)
	req.Topics[0].Partitions[0].Records = raw
	answers := call[*kmsg.ProduceResponse](c, req).Topics[0].Partitions
	equal(c.t, "the sound batch's error", answers[1].ErrorCode, 0)
	if answers[0].ErrorCode == 0 {
		return ""
	}
	return history.ErrorCode(answers[0].ErrorCode).String() + ": " + text(answers[0].ErrorMessage)
}

func TestABatchMustHoldWhatItClaims(t *testing.T) {
	two := recordsOf(batch(2, 100_000))
	r := start(t, Config{InMemory: true})
	c := r.dial("a")
	for name, codec := range codecs {
		for _, tc := range []struct {
			claimed int32
			records []byte
			want    string
		}{
			{2, two, ""},
			{3, two, "INVALID_RECORD: the batch claims 3 records, and holds 2"},
			{-5, two, "INVALID_RECORD: the batch claims -5 records, and holds 2"},
			{2, two[:len(two)-1], fmt.Sprintf("INVALID_RECORD: the last record is cut short, after %d bytes", len(two)-1)},
			{3, append(slices.Clip(two), 1, 0, 0, 0, 1, 1, 0), "INVALID_RECORD: record 2 has a length of -1"},
		} {
			packed, kind := compress(codec, tc.records)
			equal(t, name, c.offer(seal(tc.claimed, kind, packed)), tc.want)
		}
	}
	equal(t, "snappy as Java frames it", c.offer(seal(2, kgo.CodecSnappy, xerial.Encode(nil, two))), "")
	equal(t, "no records", c.offer(seal(0, kgo.CodecNone, nil)), "INVALID_RECORD: the batch claims 0 records, and holds 0")
	damaged := batch(1, 10)
	recordsOf(damaged)[0]++
	equal(t, "damage on the way", c.offer(damaged), "CORRUPT_MESSAGE: CRC mismatch.")
	equal(t, "the log's end", must(r.Topics(t.Context(), topic))[0].Partitions[0].End, int64(2*len(codecs)+2))
}

func TestACompressionBombIsRefusedInLittleMemory(t *testing.T) {
	const tooLarge = "MESSAGE_TOO_LARGE: the batch decompresses to more than the limit of 100 MiB"
	const repeats = MaxBatchBytes>>20 + 1
	r := start(t, Config{InMemory: true})
	c := r.dial("a")
	try := func(name string, bomb []byte, want string) {
		if spent := allocated(func() { equal(t, name, c.offer(bomb), want) }); spent > 32<<20 {
			t.Errorf("%s: %d bytes cost %d", name, len(bomb), spent)
		}
	}
	record := recordsOf(batch(1, 1<<20))
	for _, name := range []string{"gzip", "zstd"} {
		packed, kind := compress(codecs[name], record)
		try(name, seal(repeats, kind, bytes.Repeat(packed, repeats)), tooLarge)
	}
	// One frame: lz4 takes each frame's buffers from a pool, which the race detector empties at random.
	packed, kind := compress(codecs["lz4"], bytes.Repeat(record, repeats))
	try("lz4", seal(repeats, kind, packed), tooLarge)
	claim := binary.AppendUvarint(nil, 1<<31-1)
	try("snappy", seal(1, kgo.CodecSnappy, claim), "INVALID_RECORD: 5 bytes of snappy claim to hold more than 110")
}

func TestZstdIsRefusedInVirtualTime(t *testing.T) {
	packed, kind := compress(codecs["zstd"], recordsOf(batch(1, 100)))
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		code, _, _ := strings.Cut(r.dial("a").offer(seal(1, kind, packed)), ":")
		equal(t, "the error", code, "UNSUPPORTED_COMPRESSION_TYPE")
		r.wantLogged("use another codec, or real time")
	})
}

func TestStoredRecordsAreLimited(t *testing.T) {
	store := func(r *rig) kmsg.ProduceResponseTopicPartition {
		req := produceRequest(9, 1, 0)
		req.Topics[0].Partitions[0].Records = batch(1, 600<<10)
		return call[*kmsg.ProduceResponse](r.dial("a"), req).Topics[0].Partitions[0]
	}
	bubble(t, Config{maxStored: 1 << 20}, func(t *testing.T, r *rig) {
		equal(t, "within the limit", store(r).ErrorCode, 0)
		equal(t, "past it", store(r).ErrorCode, kerr.PolicyViolation.Code)
		r.wantLogged("the limit of 1 MiB in all topics")
		check(t, r.advanceLogStart(t.Context(), history.Partition{Topic: topic}, -1))
		equal(t, "the offset given once there is room", store(r).BaseOffset, 1)
		equal(t, "past it again", store(r).ErrorCode, kerr.PolicyViolation.Code)
	})
	bubble(t, Config{maxStored: 1 << 20, RetentionBytes: 2 << 20}, func(t *testing.T, r *rig) {
		for range 3 {
			equal(t, "with a retention", store(r).ErrorCode, 0)
		}
	})
}

func TestMembersAreLimited(t *testing.T) {
	bubble(t, Config{maxMembers: 1}, func(t *testing.T, r *rig) {
		a, b := r.dial("a"), r.dial("b")
		id := a.joinAlone().MemberID
		elsewhere := joinRequest("")
		elsewhere.Group = "another"
		equal(t, "a classic join", call[*kmsg.JoinGroupResponse](b, elsewhere).ErrorCode, kerr.GroupMaxSizeReached.Code)
		equal(t, "a KIP-848 join", call[*kmsg.ConsumerGroupHeartbeatResponse](b, modernJoin()).ErrorCode, kerr.GroupMaxSizeReached.Code)
		r.wantLogged("the limit of 1 in all groups")
		equal(t, "the member's rejoin", call[*kmsg.JoinGroupResponse](a, joinRequest(id)).ErrorCode, 0)
		call[kmsg.Response](a, &kmsg.LeaveGroupRequest{Group: group, MemberID: id})
		equal(t, "a join in the freed place", call[*kmsg.JoinGroupResponse](b, elsewhere).ErrorCode, 0)
	})
}

// FuzzBatch gives any records a valid checksum, which FuzzFrames cannot, and has kfake open what was stored.
func FuzzBatch(f *testing.F) {
	f.Add(int32(1), int8(kgo.CodecNone), []byte{0x7e, 0, 0, 0, 1, 1, 0}) // a length past the end, on which kfake panics
	for _, codec := range codecs {
		packed, kind := compress(codec, recordsOf(batch(2, 40)))
		f.Add(int32(2), int8(kind), packed)
	}
	f.Add(int32(2), int8(kgo.CodecSnappy), xerial.Encode(nil, recordsOf(batch(2, 40))))
	f.Fuzz(func(t *testing.T, claimed int32, codec int8, records []byte) {
		r := start(t, Config{InMemory: true})
		const latestRecord = -3
		c, want := r.dial("a"), int64(0)
		if c.offer(seal(claimed, kgo.CompressionCodecType(codec), records)) == "" {
			want = int64(claimed)
		}
		lookup := r.sample(kmsg.ListOffsets, 7).(*kmsg.ListOffsetsRequest)
		for _, lookup.Topics[0].Partitions[0].Timestamp = range []int64{1, latestRecord} {
			call[kmsg.Response](c, lookup)
		}
		equal(t, "the log's end", must(r.Topics(t.Context(), topic))[0].Partitions[0].End, want)
	})
}
