// Package memnet provides in-memory connections that behave like TCP: writes
// are buffered, deadlines work, and what was written before a close can still
// be read. Every wait is one that testing/synctest counts as idle.
package memnet

import (
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// window is how many bytes a writer may be ahead of its reader.
const window = 64 << 10

// Addr is the host:port of one end of a pipe.
type Addr string

// Network returns "tcp", which is what a pipe stands in for.
func (Addr) Network() string  { return "tcp" }
func (a Addr) String() string { return string(a) }

// Pipe returns the two ends of a connection to the given address.
func Pipe(to Addr) (client, server net.Conn) {
	const from = Addr("client.invalid:0")
	up, down := newStream(), newStream()
	return &conn{in: down, out: up, local: from, remote: to}, &conn{in: up, out: down, local: to, remote: from}
}

type conn struct {
	in, out       *stream
	local, remote Addr
}

func (c *conn) Read(p []byte) (int, error)  { return c.in.read(p) }
func (c *conn) Write(p []byte) (int, error) { return c.out.write(p) }
func (c *conn) LocalAddr() net.Addr         { return c.local }
func (c *conn) RemoteAddr() net.Addr        { return c.remote }

func (c *conn) Close() error {
	c.in.close(&c.in.reader)
	c.out.close(&c.out.writer)
	return nil
}

func (c *conn) SetDeadline(t time.Time) error {
	c.in.setDeadline(&c.in.reader, t)
	return c.SetWriteDeadline(t)
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.in.setDeadline(&c.in.reader, t)
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.out.setDeadline(&c.out.writer, t)
	return nil
}

// A stream is one direction of a pipe.
type stream struct {
	mu             sync.Mutex
	changed        sync.Cond
	buffer         []byte
	consumed       int    // how much of buffer was read
	lent           []byte // the rest of a write too large to buffer, read in place to save a copy
	writing        bool
	reader, writer side
}

type side struct {
	closed   bool
	deadline time.Time
	timer    *time.Timer
}

func (e *side) err(op string) error {
	switch {
	case e.closed:
		return &net.OpError{Op: op, Net: "tcp", Err: net.ErrClosed}
	case !e.deadline.IsZero() && time.Until(e.deadline) <= 0:
		return &net.OpError{Op: op, Net: "tcp", Err: os.ErrDeadlineExceeded}
	}
	return nil
}

func newStream() *stream {
	s := new(stream)
	s.changed.L = &s.mu
	return s
}

func (s *stream) read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch err := s.reader.err("read"); {
		case err != nil || len(p) == 0:
			return 0, err
		case len(s.buffer) > 0 || len(s.lent) > 0:
			return s.take(p), nil
		case s.writer.closed:
			return 0, io.EOF
		}
		s.changed.Wait()
	}
}

func (s *stream) take(p []byte) int {
	n := copy(p, s.buffer[s.consumed:])
	if s.consumed += n; s.consumed == len(s.buffer) {
		s.buffer, s.consumed = s.buffer[:0], 0
	}
	borrowed := copy(p[n:], s.lent)
	s.lent = s.lent[borrowed:]
	if s.writing {
		s.changed.Broadcast()
	}
	return n + borrowed
}

func (s *stream) write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitWriter(func() bool { return !s.writing }); err != nil {
		return 0, err
	}
	s.writing, s.lent = true, p
	s.changed.Broadcast()
	err := s.awaitWriter(func() bool { return len(s.buffer)+len(s.lent) <= window })
	rest := s.lent
	s.writing, s.lent = false, nil
	s.changed.Broadcast()
	if err != nil && len(rest) > 0 {
		return len(p) - len(rest), err
	}
	s.buffer = append(s.buffer, rest...)
	return len(p), nil
}

func (s *stream) awaitWriter(ready func() bool) error {
	for {
		switch err := s.writer.err("write"); {
		case err != nil:
			return err
		case s.reader.closed:
			return &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("write", io.ErrClosedPipe)}
		case ready():
			return nil
		}
		s.changed.Wait()
	}
}

func (s *stream) close(e *side) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.closed = true
	if e.timer != nil {
		e.timer.Stop()
	}
	s.changed.Broadcast()
}

func (s *stream) setDeadline(e *side, t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.deadline = t
	if e.timer != nil {
		e.timer.Stop()
	}
	if t.IsZero() || e.closed {
		return
	}
	switch wait := time.Until(t); {
	case wait <= 0:
		s.changed.Broadcast()
	case e.timer == nil:
		e.timer = time.AfterFunc(wait, s.wake)
	default:
		e.timer.Reset(wait)
	}
}

func (s *stream) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed.Broadcast()
}
