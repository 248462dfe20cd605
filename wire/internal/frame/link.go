package frame

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// OwnClientID is the client id of the requests that Link.Request sends.
const OwnClientID = "fakebroker"

// A Link is the client's end of a connection, used for one request at a time.
// After any error it is of no further use.
type Link struct{ net.Conn }

// RoundTrip sends a request frame and returns the reply frame, which the caller may Release.
func (l Link) RoundTrip(request []byte) ([]byte, error) {
	if _, err := l.Write(request); err != nil {
		return nil, err
	}
	return l.Receive(request)
}

// Receive is the second half of RoundTrip, for a request that has been written.
func (l Link) Receive(request []byte) ([]byte, error) {
	head := make([]byte, 8)
	if _, err := io.ReadFull(l, head); err != nil {
		return nil, err
	}
	if size := Size(head); size < 8 || size > math.MaxInt32 || !bytes.Equal(head[4:], request[8:12]) {
		return nil, fmt.Errorf("%s does not answer as a Kafka broker", l.RemoteAddr())
	}
	return Read(l, head, int(Size(head)))
}

// Encode returns req as a frame from the given client.
func Encode(req kmsg.Request, correlation int32, clientID string) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, req, correlation)
}

// Request sends req at its own version and decodes the reply. If ctx ends first, the link is closed.
func (l Link) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	stop := context.AfterFunc(ctx, func() { l.Close() })
	reply, err := l.RoundTrip(Encode(req, 0, OwnClientID))
	if !stop() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kmsg.NameForKey(req.Key()), err)
	}
	return ParseResponse(reply, req)
}
