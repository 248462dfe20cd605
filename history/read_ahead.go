package history

import (
	"bufio"
	"bytes"
	"iter"
	"runtime"

	"github.com/goccy/go-json"
)

// chunkBytes is about how much of a file one goroutine decodes at a time.
const chunkBytes = 128 << 10

// A line has been decoded as if it came after the header.
type line struct {
	text []byte
	body *bodyLine
	err  error
}

// bodyLine is any line after the header.
type bodyLine struct {
	Event
	footerLine
}

// scanChunks splits its input into runs of whole lines, and searches no byte twice.
func scanChunks() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		if len(data) < chunkBytes {
			return 0, nil, nil
		}
		last := bytes.LastIndexByte(data[searched:], '\n')
		if last < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + last + 1
		searched = 0
		return end, data[:end], nil
	}
}

// A chunk is reused, since what is decoded from it refers to none of it.
type chunk struct {
	text  []byte
	lines []line
	done  chan struct{}
}

// decodeAhead decodes chunks on every core, and yields them in order. The lines are valid until the next.
func decodeAhead(chunks *bufio.Scanner) iter.Seq[[]line] {
	return func(yield func([]line) bool) {
		var queue []*chunk
		defer func() {
			for _, c := range queue {
				<-c.done
			}
		}()
		oldest := func() (c *chunk, wanted bool) {
			c, queue = queue[0], queue[1:]
			<-c.done
			return c, yield(c.lines)
		}
		for chunks.Scan() {
			c := new(chunk)
			if len(queue) > 2*runtime.GOMAXPROCS(0) {
				var wanted bool
				if c, wanted = oldest(); !wanted {
					return
				}
			}
			c.text, c.done = append(c.text[:0], chunks.Bytes()...), make(chan struct{})
			queue = append(queue, c)
			go c.decode()
		}
		for wanted := true; wanted && len(queue) > 0; {
			_, wanted = oldest()
		}
	}
}

func (c *chunk) decode() {
	defer close(c.done)
	c.lines = c.lines[:0]
	for text := range bytes.Lines(c.text) {
		l := line{text: bytes.TrimSpace(text)}
		if len(l.text) > 0 {
			l.body = new(bodyLine)
			l.err = json.Unmarshal(l.text, l.body)
		}
		c.lines = append(c.lines, l)
	}
}
