package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime/pprof"

	"github.com/twmb/franz-go/pkg/kfake"

	"example.com/fakebroker"
)

// childVariable makes this program one of the servers that have no command of their own.
const childVariable = "FAKEBROKER_BENCH_SERVER"

func child(ctx context.Context, kind string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Env = append(os.Environ(), childVariable+"="+kind)
	return cmd
}

// serveChild prints an address, and serves there until standard input ends.
func serveChild(kind string, args []string) error {
	switch kind {
	case kfakePeer:
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
		if err != nil {
			return err
		}
		fmt.Println(cluster.ListenAddrs()[0])
	case echoPeer:
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		go echo(listener)
		fmt.Println(listener.Addr())
	case us:
		profile, err := os.Create(args[0])
		if err != nil {
			return err
		}
		defer profile.Close()
		if err := pprof.StartCPUProfile(profile); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		cluster, err := fakebroker.New()
		if err != nil {
			return err
		}
		fmt.Println(cluster.Addrs()[0])
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// echo is the least that a Go server can do: one read and one write, with no look at the bytes.
func echo(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		// Hiding the socket's type keeps io.Copy from splicing.
		go func() { _, _ = io.Copy(struct{ io.Writer }{socket}, struct{ io.Reader }{socket}) }()
	}
}
