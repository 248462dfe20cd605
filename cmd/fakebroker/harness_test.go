package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/fakebroker/internal/control"
	"example.com/fakebroker/internal/member"
)

// The test binary stands in for the programs that the tests start.
const (
	playPart     = "TEST_PLAY_FAKEBROKER"
	consumerPart = "test-consumer"
	patience     = 2 * time.Minute
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == consumerPart:
		playConsumer(os.Args[2:])
	case os.Getenv(playPart) != "":
		main()
	default:
		m.Run()
	}
}

var self, _ = os.Executable()

// program is the command line in a directory of its own.
type program struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
	// prefix is a program that starts ours.
	prefix []string
}

func newProgram(t *testing.T) *program {
	t.Parallel()
	return &program{t: t, dir: t.TempDir()}
}

func (p *program) with(env ...string) *program {
	changed := *p
	changed.env = slices.Concat(p.env, env)
	return &changed
}

func (p *program) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	args = slices.Concat(p.prefix, []string{self}, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "FAKEBROKER_") })
	cmd.Env = slices.Concat(inherited, []string{playPart + "=1", "TMPDIR=" + p.dir, "GORACE=atexit_sleep_ms=0"}, p.env)
	cmd.Dir, cmd.Stdin = p.dir, strings.NewReader(p.stdin)
	return cmd
}

func (p *program) write(name, content string) {
	p.t.Helper()
	if err := os.WriteFile(p.dir+"/"+name, []byte(content), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p *program) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.dir + "/" + name)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(content)
}

// outcome is how a process ended.
type outcome struct {
	t              *testing.T
	args           []string
	status         int
	stdout, stderr string
}

func (p *program) run(args ...string) outcome {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return outcome{p.t, args, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect wants this status, and each text on standard output or standard error.
func (o outcome) expect(status int, texts ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("fakebroker %q: status %d, want %d\n%s%s", o.args, o.status, status, o.stderr, o.stdout)
	}
	expectTexts(o.t, o.stderr+o.stdout, texts...)
	return o
}

func expectTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%.6000s", text, output)
		}
	}
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

// server is a running serve.
type server struct {
	*program
	ready
	cmd    *exec.Cmd
	input  io.Closer
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// serve adds only free loopback ports to the flags, and waits until it is ready.
func (p *program) serve(flags ...string) *server {
	p.t.Helper()
	s := &server{program: p, cmd: p.command(append([]string{"serve", "--listen=:0", "--control=:0"}, flags...)...)}
	s.cmd.Stdin, s.cmd.Stderr = nil, &s.stderr
	stdout, err := s.cmd.StdoutPipe()
	if err == nil {
		s.input, err = s.cmd.StdinPipe()
	}
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = s.cmd.Wait() }) // the test's context has killed it
	s.stdout = bufio.NewReader(stdout)
	line, err := s.stdout.ReadString('\n')
	if err != nil {
		p.t.Fatalf("serve %q ended with %v: %s", flags, s.cmd.Wait(), &s.stderr)
	}
	s.ready = parse[ready](p.t, line)
	return s
}

func (s *server) stop(signal syscall.Signal) outcome {
	s.t.Helper()
	if err := s.cmd.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
	return s.wait()
}

func (s *server) wait() outcome {
	rest, _ := io.ReadAll(s.stdout)
	_ = s.cmd.Wait() // the status is in the outcome
	return outcome{s.t, s.cmd.Args[1:], s.cmd.ProcessState.ExitCode(), string(rest), s.stderr.String()}
}

// post calls the control API, which is quicker than starting ctl.
func (s *server) post(path, body string) {
	s.t.Helper()
	reply, err := control.Client{URL: s.Control}.Call(s.t.Context(), "POST", path, []byte(body))
	if err != nil {
		s.t.Fatalf("%s %s: %v", path, body, err)
	}
	reply.Close()
}

func (s *server) awaitStable(members int) {
	s.t.Helper()
	body, _ := json.Marshal(control.Wait{Until: "stable", Group: "billing", Members: &members})
	s.post("/v1/wait", string(body))
}

func (s *server) produceAndDrain() {
	s.t.Helper()
	s.post("/v1/topics/orders/records", `{"count":12}`)
	s.post("/v1/wait", `{"until":"drained","group":"billing"}`)
}

// consume runs a member, by default of billing, on orders, until the test ends.
func (s *server) consume(client string, config member.Config) {
	config.Addr, _, _ = strings.Cut(s.Clients[client], ",")
	config.Group, config.Topics = cmp.Or(config.Group, "billing"), []string{"orders"}
	var running sync.WaitGroup
	running.Go(func() {
		if err := member.New(config).Run(s.t.Context()); err != nil {
			s.t.Errorf("member %s: %v", client, err)
		}
	})
	s.t.Cleanup(running.Wait)
}

// twoClients are the flags of a broker for the clients a and b.
func twoClients(more ...string) []string {
	return append([]string{"--topic", "orders:4", "--client", "a", "--client", "b"}, more...)
}

// rebalance has a read alone, and then share the topic with b.
func (s *server) rebalance(a, b member.Config) {
	s.t.Helper()
	s.consume("a", a)
	s.awaitStable(1)
	s.produceAndDrain()
	s.consume("b", b)
	s.awaitStable(2)
	s.produceAndDrain()
}
