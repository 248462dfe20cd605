package inspect

import (
	"encoding/binary"
	"fmt"
)

// A walker steps from each record's length to the next, as the bytes stream by, and keeps none.
type walker struct {
	written, records int64
	skip             int64 // what is left of the current record
	length           [binary.MaxVarintLen32]byte
	lengthRead       int
}

func (w *walker) Write(p []byte) (int, error) {
	const shortest, more = 6, 0x80 // a record has six fields; a varint goes on while this bit is set
	if w.written += int64(len(p)); w.written > MaxExpanded {
		return 0, ErrTooLarge
	}
	for rest := p; ; rest = rest[1:] {
		skipped := min(w.skip, int64(len(rest)))
		if rest, w.skip = rest[skipped:], w.skip-skipped; len(rest) == 0 {
			return len(p), nil
		}
		w.length[w.lengthRead] = rest[0]
		if w.lengthRead++; rest[0]&more != 0 && w.lengthRead < len(w.length) {
			continue
		}
		if w.skip, _ = binary.Varint(w.length[:w.lengthRead]); w.skip < shortest {
			return 0, fmt.Errorf("record %d has a length of %d", w.records, w.skip)
		}
		w.records, w.lengthRead = w.records+1, 0
	}
}

func (w *walker) finish(claimed int32) error {
	switch {
	case w.skip > 0 || w.lengthRead > 0:
		return fmt.Errorf("the last record is cut short, after %d bytes", w.written)
	case w.records == 0 || w.records != int64(claimed):
		return fmt.Errorf("the batch claims %d records, and holds %d", claimed, w.records)
	}
	return nil
}
