package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/goccy/go-json"
)

const (
	formatName    = "fakebroker-history"
	formatVersion = 1
)

// headerLine is the first line of a file. Events follow in any order.
type headerLine struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Header
}

// footer closes a file, so a file without one was cut off.
type footer struct {
	At         time.Duration `json:"at"`
	Events     int           `json:"events"`
	Incomplete string        `json:"incomplete,omitempty"`
}

type footerLine struct {
	End *footer `json:"end"`
}

// Write saves the history as JSON Lines: a header, one line for each event, and
// a closing line.
func (h *History) Write(w io.Writer) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	lines := json.NewEncoder(buffer)
	if err := lines.Encode(headerLine{formatName, formatVersion, h.Header}); err != nil {
		return err
	}
	for _, e := range h.Events {
		if err := lines.Encode(e); err != nil {
			return err
		}
	}
	if err := lines.Encode(footerLine{&footer{h.End, len(h.Events), h.Incomplete}}); err != nil {
		return err
	}
	return buffer.Flush()
}

// WriteFile saves the history at path.
func (h *History) WriteFile(path string) error {
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(h.Write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("save history: %w", err)
	}
	return nil
}
