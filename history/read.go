package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/goccy/go-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineBytes is the longest line that [Read] accepts.
const MaxLineBytes = 64 << 20

// bodyLine is any line after the header.
type bodyLine struct {
	Event
	footerLine
}

// Read loads a saved history. One that was cut off, even in the middle of a
// line or before its first, opens with [History.Incomplete] set. Any other
// damage is an error that names the line.
func Read(r io.Reader) (*History, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), MaxLineBytes)
	lines.Split(scanLongLines())
	var (
		loader  loader
		number  int
		damaged error // forgiven if no line follows: the writer was killed
	)
	for lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if damaged != nil {
			return nil, damaged
		}
		if err := loader.load(line); err != nil {
			damaged = fmt.Errorf("line %d: %w", number, err)
			if !loader.begun || loader.end != nil || json.Valid(line) {
				return nil, damaged
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: longer than the limit of %d MiB", number+1, MaxLineBytes>>20)
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	return loader.finish(), nil
}

// scanLongLines is [bufio.ScanLines] without searching a long line again from
// its start after each read.
func scanLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// ReadFile loads the history saved at path.
func ReadFile(path string) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read history: %w", err)
	}
	defer file.Close()
	h, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("read history %s: %w", path, err)
	}
	return h, nil
}

type loader struct {
	history History
	begun   bool
	end     *footer
}

func (l *loader) load(line []byte) error {
	if !l.begun {
		return l.loadHeader(line)
	}
	if l.end != nil {
		return errors.New("text after the history's closing line")
	}
	var body bodyLine
	if err := json.Unmarshal(line, &body); err != nil {
		return err
	}
	if l.end = body.End; l.end != nil {
		return nil
	}
	if !body.hasOneKind() {
		return errors.New(`not an event: want exactly one of "exchange", "disconnect", "coordinator", "topic", "fault" and "act"`)
	}
	l.history.Events = append(l.history.Events, &body.Event)
	return nil
}

func (l *loader) loadHeader(line []byte) error {
	var header headerLine
	err := json.Unmarshal(line, &header)
	if err != nil && header.Format == formatName {
		return fmt.Errorf("bad header: %w", err)
	}
	if err != nil {
		return fmt.Errorf("not a fakebroker history, which is uncompressed JSON with one whole object on each line: %w", err)
	}
	if header.Format != formatName {
		return fmt.Errorf(`not a fakebroker history: the first line lacks "format":%q`, formatName)
	}
	if header.Version != formatVersion {
		return fmt.Errorf("format version %d is unknown; this fakebroker reads version %d", header.Version, formatVersion)
	}
	l.history.Header, l.begun = header.Header, true
	return nil
}

func (l *loader) finish() *History {
	h := &l.history
	sortEvents(h.Events)
	switch {
	case !l.begun:
		h.Incomplete = "the file is empty"
	case l.end == nil:
		h.Incomplete = "the file was cut off before its closing line"
		for _, e := range h.Events {
			h.End = max(h.End, e.Until())
		}
	case l.end.Events != len(h.Events):
		h.End, h.Incomplete = l.end.At, fmt.Sprintf("the file holds %d events, but was saved with %d", len(h.Events), l.end.Events)
	default:
		h.End, h.Incomplete = l.end.At, l.end.Incomplete
	}
	return h
}
