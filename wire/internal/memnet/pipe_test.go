package memnet_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker/wire/internal/memnet"
)

func TestBytesArriveInOrderAndOutliveAClose(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sent := make([]byte, 4<<20)
	for i := range sent {
		sent[i] = byte(random.Uint32())
	}
	client, server := memnet.Pipe("broker:1")
	go func() {
		defer client.Close()
		for rest := sent; len(rest) > 0; {
			n, err := client.Write(rest[:min(len(rest), 1<<random.IntN(19))])
			if rest = rest[n:]; err != nil {
				t.Error(err)
				return
			}
		}
	}()
	if got, err := io.ReadAll(server); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d of %d bytes, or other ones: %v", len(got), len(sent), err)
	}
}

func TestWaitsEndAtADeadlineOrAClose(t *testing.T) {
	read := func(c net.Conn) (int, error) { return c.Read(make([]byte, 1)) }
	write := func(c net.Conn) (int, error) { return c.Write(make([]byte, 1<<20)) }
	expire := func(c, _ net.Conn) error { return c.SetDeadline(time.Now().Add(time.Second)) }
	closeOwn := func(c, _ net.Conn) error { time.Sleep(time.Second); return c.Close() }
	closePeer := func(c, peer net.Conn) error { return closeOwn(peer, c) }
	for name, tc := range map[string]struct {
		wait func(net.Conn) (int, error)
		end  func(c, peer net.Conn) error
		want error
	}{
		"read, deadline":     {read, expire, os.ErrDeadlineExceeded},
		"write, deadline":    {write, expire, os.ErrDeadlineExceeded},
		"read, closed":       {read, closeOwn, net.ErrClosed},
		"write, closed":      {write, closeOwn, net.ErrClosed},
		"read, peer closed":  {read, closePeer, io.EOF},
		"write, peer closed": {write, closePeer, io.ErrClosedPipe},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, peer := memnet.Pipe("broker:1")
			began := time.Now()
			go func() {
				time.Sleep(time.Second)
				if err := tc.end(c, peer); err != nil {
					t.Error(err)
				}
			}()
			if n, err := tc.wait(c); n != 0 || !errors.Is(err, tc.want) || time.Since(began) != 2*time.Second {
				t.Errorf("%s: got %d, %v after %s", name, n, err, time.Since(began))
			}
		})
	}
}
