package memnet

import (
	"context"
	"net"
	"sync"
)

// A Listener is a net.Listener whose connections come from its Dial method.
type Listener struct {
	addr     Addr
	incoming chan net.Conn
	closed   chan struct{}
	once     sync.Once
}

// Listen returns a listener that claims the given address.
func Listen(addr Addr) *Listener {
	return &Listener{addr: addr, incoming: make(chan net.Conn), closed: make(chan struct{})}
}

// Dial waits until the listener accepts a new connection.
func (l *Listener) Dial(ctx context.Context) (net.Conn, error) {
	client, server := Pipe(l.addr)
	select {
	case l.incoming <- server:
		return client, nil
	case <-l.closed:
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: l.addr, Err: net.ErrClosed}
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept returns the server's end of the next connection.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.incoming:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close fails every present and later Dial and Accept.
func (l *Listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

// Addr returns the address given to Listen.
func (l *Listener) Addr() net.Addr { return l.addr }
