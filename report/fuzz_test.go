package report_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"testing"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/report"
)

// FuzzHistory takes any file down the whole road: read, saved again, checked and rendered.
func FuzzHistory(f *testing.F) {
	fixture, err := os.ReadFile("../history/testdata/v1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture, []byte{})
	f.Add(fixture, []byte("\x00\x20\x00\x00\x00\x00\x30\x01\x03\x07\x00\x40\x02\x05\x01\x00\x50\x03\x02\x09\x00\x60\x04\x06\x00"))
	f.Add(fixture[:len(fixture)/8], []byte("\x00\x01\x02\x03\x04"))
	f.Fuzz(func(t *testing.T, file, edits []byte) {
		h, err := history.Read(bytes.NewReader(edited(file, edits)))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if h.Write(&again) != nil {
			return // A start time that JSON can read but not write.
		}
		if reread, err := history.Read(&again); err != nil || len(reread.Events) != len(h.Events) || reread.Incomplete != h.Incomplete {
			t.Fatalf("saved again, it gave %+v, %v; want %+v", reread, err, h)
		}
		result := assertions.Run(h, assertions.Defaults()...)
		if h.Incomplete != "" && result.Verdict == assertions.Held {
			t.Fatal("an incomplete history passed")
		}
		w := io.Discard
		if err := errors.Join(result.WriteText(w), report.HTML(w, "fuzz", result), report.JUnit(w, "fuzz", result), report.JSON(w, result)); err != nil {
			t.Fatal(err)
		}
	})
}

var (
	// field finds a key and its value, unless that holds further objects.
	field    = regexp.MustCompile(`("\w+":)("[^"]*"|-?\d+|true|\[[^\[\]{]*\]|\{[^{}]*\})`)
	extremes = []string{"null", "0", "1", "2", "-1", "-2", "1000000", "2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808", `""`, "[]", "{}", "[{}]", "[-1,2147483647]"}
)

// edited changes lines and fields of a file, five bytes to an edit. Changing its
// bytes alone would seldom leave JSON, and so seldom reach the checks.
func edited(file, edits []byte) []byte {
	const editSize = 5
	lines := slices.Collect(bytes.Lines(file))
	for ; len(edits) >= editSize && len(lines) > 0; edits = edits[editSize:] {
		at, kind, which, how := int(binary.BigEndian.Uint16(edits))%len(lines), edits[2]%5, int(edits[3]), int(edits[4])
		line, other := lines[at], lines[how%len(lines)]
		fields := field.FindAllSubmatchIndex(line, -1)
		switch {
		case kind == 0 || len(fields) == 0:
			lines = slices.Delete(lines, at, at+1)
		case kind == 1:
			lines = slices.Insert(lines, at, line)
		default:
			chosen, value := fields[which%len(fields)], []byte(extremes[how%len(extremes)])
			for _, same := range field.FindAllSubmatch(other, -1) {
				if kind > 2 && bytes.Equal(same[1], line[chosen[2]:chosen[3]]) {
					value = same[2]
				}
			}
			lines[at] = slices.Concat(line[:chosen[4]], value, line[chosen[5]:])
		}
	}
	return bytes.Join(lines, nil)
}
