package history

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/goccy/go-json"
)

// flushDelay bounds how much a killed process loses.
const flushDelay = 100 * time.Millisecond

// fileStore streams events to a file, and reads them back for a snapshot.
type fileStore struct {
	path string

	mu       sync.Mutex
	file     *os.File
	buffer   *bufio.Writer
	lines    *json.Encoder
	flushing *time.Timer
	events   int
	err      error // the first failure; nothing is written after it
}

func createFileStore(path string, header Header) (*fileStore, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("create history: %w", err)
	}
	s := &fileStore{path: path, file: file, buffer: bufio.NewWriterSize(file, 256<<10)}
	s.lines = json.NewEncoder(s.buffer)
	s.err = s.lines.Encode(headerLine{formatName, formatVersion, header})
	if s.flush(); s.err != nil {
		file.Close()
		return nil, fmt.Errorf("create history: %w", s.err)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("create history: %s is not a regular file, so the checks could not read it back", path)
	}
	return s, nil
}

func (s *fileStore) add(e *Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return
	}
	s.err = s.lines.Encode(e)
	s.events++
	if s.flushing == nil {
		s.flushing = time.AfterFunc(flushDelay, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.flush()
		})
	}
}

func (s *fileStore) flush() {
	if s.flushing != nil {
		s.flushing.Stop()
		s.flushing = nil
	}
	if s.err == nil {
		s.err = s.buffer.Flush()
	}
}

func (s *fileStore) view() func() ([]*Event, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	writeErr, want := s.err, s.events
	info, statErr := os.Stat(s.path)
	return func() ([]*Event, string) {
		var events []*Event
		readErr := statErr
		if readErr == nil {
			events, readErr = readBack(s.path, info.Size())
		}
		if err := cmp.Or(writeErr, readErr); err != nil {
			return events, fmt.Sprintf("the history's file failed: %v", err)
		}
		if len(events) != want {
			return events, fmt.Sprintf("%s holds %d of the %d events written to it", s.path, len(events), want)
		}
		return events, ""
	}
}

func readBack(path string, size int64) ([]*Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h, err := Read(io.LimitReader(file, size))
	if err != nil {
		return nil, err
	}
	return h.Events, nil
}

func (s *fileStore) close(end time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.lines.Encode(footerLine{&footer{At: end, Events: s.events}})
	}
	s.flush()
	if s.err = cmp.Or(s.err, s.file.Close()); s.err != nil {
		return fmt.Errorf("write history: %w", s.err)
	}
	return nil
}
