package interop

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is only ever used up by a failing test.
const patience = 60 * time.Second

// A process is a child that is killed when its test ends.
type process struct {
	name           string
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

func start(t *testing.T, name string, argv, env []string) *process {
	t.Helper()
	p := &process{name: name, cmd: exec.CommandContext(t.Context(), argv[0], argv[1:]...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatalf("start %s: %v", name, err)
	}
	go func() {
		_ = p.cmd.Wait() // the status is read from ProcessState
		close(p.exited)
	}()
	artifacts := t.ArtifactDir() // asked for first, so that it is removed last
	t.Cleanup(func() {
		<-p.exited
		output := strings.Join(append(p.stdout.lines(), p.stderr.lines()...), "\n")
		if err := os.WriteFile(filepath.Join(artifacts, name+".log"), []byte(output), 0o644); err != nil {
			t.Error(err)
		}
		if complaints := p.stderr.lines(); t.Failed() && len(complaints) > 0 {
			t.Logf("%s wrote:\n%s", name, strings.Join(complaints[max(0, len(complaints)-15):], "\n"))
		}
	})
	return p
}

// status waits for the process to exit.
func (p *process) status(t *testing.T) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatalf("%s is still running after %v", p.name, patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatalf("%s: %v", p.name, err)
	}
}

func (p *process) stop(t *testing.T) {
	t.Helper()
	p.signal(t, syscall.SIGTERM)
	if status := p.status(t); status != 0 {
		t.Errorf("%s exited with status %d after SIGTERM", p.name, status)
	}
}

// A transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// lines returns the lines that are complete.
func (s *transcript) lines() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := strings.Split(s.text.String(), "\n")
	return lines[:len(lines)-1]
}

// await polls, since what it waits for happens in other processes.
func await(t *testing.T, what string, unmet func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := unmet(); err != nil; err = unmet() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// fakebroker is the binary under test.
var fakebroker string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "interop")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fakebroker = filepath.Join(dir, "fakebroker")
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", fakebroker, "./cmd/fakebroker").CombinedOutput(); err != nil {
		return fmt.Errorf("build fakebroker: %w\n%s", err, out)
	}
	m.Run()
	return nil
}
