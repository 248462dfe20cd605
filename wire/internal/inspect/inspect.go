// Package inspect looks inside a record batch before it is stored, as Kafka does.
// kfake stores any bytes, and trusts them when a lookup by time or a compaction
// opens them: a wrong length then panics, and a bomb takes gigabytes.
package inspect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxExpanded is the most bytes that the records of one batch may decompress to.
const MaxExpanded = 100 << 20

// ErrTooLarge is the fault of a batch that passes MaxExpanded.
var ErrTooLarge = fmt.Errorf("the batch decompresses to more than the limit of %d MiB", MaxExpanded>>20)

// ErrZstd is the fault of any zstd batch, where [Inspector.InBubble] is set. Whoever
// opened it with franz-go, as kfake does, would end the process at a later garbage
// collection, when a finalizer closes the decoder's channel from outside the bubble.
var ErrZstd = errors.New("franz-go cannot read zstd in a synctest bubble; use another codec, or real time")

// An Inspector is safe for concurrent use, and its zero value is ready.
type Inspector struct {
	InBubble bool
	idle     sync.Pool
}

// Check says what is wrong with the records in a batch. A batch whose header or
// checksum is wrong passes, since kfake refuses that as Kafka does.
func (in *Inspector) Check(raw []byte) error {
	const magic, checksumEnd = 2, 21
	var batch kmsg.RecordBatch
	if batch.ReadFrom(raw) != nil || batch.Magic != magic {
		return nil
	}
	if in.InBubble && codecOf(&batch) == kgo.CodecZstd {
		return ErrZstd
	}
	d, ok := in.idle.Get().(*decoders)
	if !ok {
		d = new(decoders)
	}
	defer in.idle.Put(d)
	err := d.walk(&batch)
	if err != nil && uint32(batch.CRC) != crc32.Checksum(raw[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)) {
		return nil
	}
	return err
}

func codecOf(batch *kmsg.RecordBatch) kgo.CompressionCodecType {
	const codecBits = 7
	return kgo.CompressionCodecType(batch.Attributes & codecBits)
}

// decoders are made on first use, and kept for their buffers.
type decoders struct {
	gzip   gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
	buffer []byte
}

func (d *decoders) walk(batch *kmsg.RecordBatch) error {
	var w walker
	err := d.expand(&w, codecOf(batch), batch.Records)
	return cmp.Or(err, w.finish(batch.NumRecords))
}

func (d *decoders) expand(w io.Writer, codec kgo.CompressionCodecType, src []byte) (err error) {
	var stream io.Reader
	switch codec {
	case kgo.CodecNone:
		_, err = w.Write(src)
		return err
	case kgo.CodecSnappy:
		return d.expandSnappy(w, src)
	case kgo.CodecGzip:
		stream, err = &d.gzip, d.gzip.Reset(bytes.NewReader(src))
	case kgo.CodecLz4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(bytes.NewReader(src))
		stream = d.lz4
	case kgo.CodecZstd:
		if d.zstd == nil {
			const highestLevelsWindow = 128 << 20
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(highestLevelsWindow)); err != nil {
				return err
			}
		}
		stream, err = d.zstd, d.zstd.Reset(bytes.NewReader(src))
	default:
		err = fmt.Errorf("unknown compression codec %d", codec)
	}
	if err == nil {
		_, err = io.Copy(w, stream)
	}
	return err
}

// expandSnappy needs a buffer, since Kafka's snappy is no stream. The size that
// the data claims is believed only as far as snappy could achieve it.
func (d *decoders) expandSnappy(w io.Writer, src []byte) error {
	const bestRatio = 22 // three bytes repeat at most 64
	most := min(bestRatio*len(src), MaxExpanded)
	for {
		plain, err := xerial.DecodeCapped(d.buffer, src)
		switch {
		case err == nil:
			_, err = w.Write(plain)
			return err
		case !errors.Is(err, xerial.ErrDstTooSmall):
			return err
		case len(d.buffer) >= most:
			return fmt.Errorf("%d bytes of snappy claim to hold more than %d", len(src), most)
		}
		d.buffer = make([]byte, min(4*max(len(d.buffer), len(src)), most))
	}
}
