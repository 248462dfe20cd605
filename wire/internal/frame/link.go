package frame

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("fakebroker"))

// A Link is the client's end of a connection, used for one request at a time.
// After any error it is of no further use.
type Link struct{ net.Conn }

// RoundTrip sends a request frame and reads the reply frame into buf, which may be nil.
func (l Link) RoundTrip(request, buf []byte) ([]byte, error) {
	if _, err := l.Write(request); err != nil {
		return nil, err
	}
	buf, err := Fill(l, buf[:0], 8)
	if err != nil {
		return nil, err
	}
	if Size(buf) > math.MaxInt32 || !bytes.Equal(buf[4:8], request[8:12]) {
		return nil, fmt.Errorf("%w: %s does not answer as a Kafka broker", ErrMalformed, l.RemoteAddr())
	}
	return Fill(l, buf, int(Size(buf)))
}

// Request sends req at its own version and decodes the reply. If ctx ends first, the link is closed.
func (l Link) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	stop := context.AfterFunc(ctx, func() { l.Close() })
	reply, err := l.RoundTrip(formatter.AppendRequest(nil, req, 0), nil)
	if !stop() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kmsg.NameForKey(req.Key()), err)
	}
	return ParseResponse(reply, req)
}
