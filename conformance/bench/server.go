package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	us        = "fakebroker"
	kfakePeer = "kfake"
	mockPeer  = "mock"
	echoPeer  = "echo"
	kafkaPeer = "kafka"
)

var (
	allPeers = []string{kfakePeer, mockPeer, echoPeer, kafkaPeer}
	brokers  = []string{us, kfakePeer, mockPeer, kafkaPeer}
)

// A server is a process that listens on loopback.
type server struct {
	kind, addr string
	pid        int
	limit      time.Duration // for the timed part of a trial
	orders     io.WriteCloser
	replies    *bufio.Reader
	stop       func()
}

func (b *bench) startServer(ctx context.Context, kind, trial string) (*server, error) {
	if kind == kafkaPeer {
		return b.startKafka(ctx)
	}
	cmd, err := b.serverCommand(ctx, kind, trial)
	if err != nil {
		return nil, err
	}
	s, err := b.launch(kind, cmd)
	if err == nil && kind == mockPeer {
		if err = s.order("set", "group.initial.rebalance.delay.ms", 0); err != nil {
			s.stop()
		}
	}
	return s, err
}

func (b *bench) serverCommand(ctx context.Context, kind, trial string) (*exec.Cmd, error) {
	switch {
	case kind == mockPeer:
		return b.command(ctx, "example.com/fakebroker/conformance/fidelity/peers/mock")
	case kind == us && b.profiles == "":
		return b.fakebroker(ctx, "serve", "--quiet", "--listen", "127.0.0.1:0")
	case kind == us:
		return child(ctx, kind, filepath.Join(b.profiles, trial+".pprof")), os.MkdirAll(b.profiles, 0o755)
	}
	return child(ctx, kind), nil
}

func (b *bench) fakebroker(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return b.command(ctx, "example.com/fakebroker/cmd/fakebroker", args...)
}

// command builds a package, once, and prepares to run it.
func (b *bench) command(ctx context.Context, pkg string, args ...string) (*exec.Cmd, error) {
	if b.programs[pkg] == "" {
		program := filepath.Join(b.dir, filepath.Base(pkg))
		build := exec.CommandContext(ctx, "go", "build", "-o", program, pkg)
		if !strings.Contains(pkg, "/conformance/") {
			build.Dir = repository()
		}
		if out, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		b.programs[pkg] = program
	}
	return exec.CommandContext(ctx, b.programs[pkg], args...), nil
}

// repository is the root module's folder. Outside it, the commands that use this say what is wrong.
func repository() string {
	dir, _ := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "example.com/fakebroker").Output()
	return strings.TrimSpace(string(dir))
}

// launch starts a server, and waits for the line that gives its address.
func (b *bench) launch(kind string, cmd *exec.Cmd) (*server, error) {
	if kind != mockPeer { // which warns that it has no cluster to connect to
		cmd.Stderr = b.log.Writer()
	}
	stdin, _ := cmd.StdinPipe() // Start reports the same failures
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{kind: kind, pid: cmd.Process.Pid, orders: stdin, replies: bufio.NewReader(stdout)}
	s.stop = func() {
		if stdin.Close(); kind != us || cmd.Env == nil { // one that is profiled ends by itself
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	}
	first, err := s.replies.ReadString('\n')
	if s.addr = strings.TrimSpace(first); strings.HasPrefix(first, "{") {
		var ready struct{ Bootstrap string }
		err = json.Unmarshal([]byte(first), &ready)
		s.addr = ready.Bootstrap
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("%s gave no address: %w", kind, err)
	}
	return s, nil
}

// order gives the mock a command.
func (s *server) order(words ...any) error {
	fmt.Fprintln(s.orders, words...)
	_, err := s.replies.ReadString('\n')
	return err
}

func (b *bench) startKafka(ctx context.Context) (*server, error) {
	script, dir := filepath.Join(repository(), "conformance/kafka/kafka.sh"), filepath.Join(b.dir, "kafka")
	const port = "29192"
	s := &server{kind: kafkaPeer, addr: net.JoinHostPort("127.0.0.1", port), stop: func() { _ = exec.Command(script, "stop", dir).Run() }}
	start := exec.CommandContext(ctx, script, "start", dir, "-p", port, "group.initial.rebalance.delay.ms=0", "group.consumer.assignment.interval.ms=0")
	start.Stderr = b.log.Writer()
	err := start.Run()
	pid, unread := os.ReadFile(filepath.Join(dir, "0.pid"))
	if s.pid, _ = strconv.Atoi(strings.TrimSpace(string(pid))); err != nil || unread != nil {
		s.stop()
		return nil, errors.Join(err, unread)
	}
	return s, nil
}

// cpu is the user and system time of all the server's threads so far. It is zero once the server has died.
func (s *server) cpu() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^s.pid<<3|2), &used) // the id that clock_getcpuclockid would give
	return time.Duration(used.Nano())
}

// peakMemory is in bytes.
func (s *server) peakMemory() (float64, error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmHWM), err
}
