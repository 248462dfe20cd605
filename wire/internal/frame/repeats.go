package frame

import (
	"bytes"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Repeats remembers a connection's last heartbeat, which the next one nearly always equals.
type Repeats struct {
	header  Header
	request kmsg.Request
}

// Request is [Header.Request], but may return a heartbeat that it returned before. Nobody may change one.
func (r *Repeats) Request(h *Header) (_ kmsg.Request, err error) {
	if h.Key != kmsg.Heartbeat && h.Key != kmsg.ConsumerGroupHeartbeat || len(h.rest) > smallest {
		return h.Request()
	}
	if last := &r.header; r.request == nil || h.Key != last.Key || h.Version != last.Version || !bytes.Equal(h.rest, last.rest) {
		*last = Header{Key: h.Key, Version: h.Version, rest: append(last.rest[:0], h.rest...)}
		r.request, err = last.Request()
	}
	return r.request, err
}
