// Package standalone keeps a broker running for other processes, and starts it
// afresh when they ask.
package standalone

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/fakebroker"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/livelog"
)

// Config is how each run starts.
type Config struct {
	// Options are all those not named below.
	Options []fakebroker.Option
	// Topics are created for each run or, on a real cluster, for the first.
	Topics  []fakebroker.Option
	Listen  string
	Clients []Client
	// Upstream is the bootstrap addresses of a real cluster, if there is one.
	Upstream    []string
	HistoryFile string
	// Log takes the live log. Nil means none.
	Log io.Writer
}

// Client is an endpoint that every run has.
type Client struct {
	Name string
	Port int
}

// ErrHistoryLost marks the failure of a history's file.
var ErrHistoryLost = errors.New("the history was not saved whole")

// Host holds the current [Run]. It is safe for concurrent use.
type Host struct {
	current atomic.Pointer[Run]
	log     *livelog.Log

	mu     sync.Mutex
	config Config
	lost   error // of any run so far
	closed bool
}

// Start starts the first run.
func Start(config Config) (*Host, error) {
	h := &Host{config: config}
	h.config.Clients = slices.Clone(config.Clients)
	if config.Log != nil {
		h.log = livelog.New(config.Log)
	}
	if err := h.start(); err != nil {
		h.closeLog()
		return nil, err
	}
	return h, nil
}

// Run returns the current run.
func (h *Host) Run() *Run { return h.current.Load() }

func (h *Host) start() error {
	c := &h.config
	options := slices.Concat(c.Options, c.Topics, []fakebroker.Option{
		fakebroker.Listen(c.Listen), fakebroker.Upstream(c.Upstream...), fakebroker.HistoryFile(c.HistoryFile),
	})
	for _, client := range c.Clients {
		options = append(options, fakebroker.ClientAt(client.Name, client.Port))
	}
	if h.log != nil {
		options = append(options, fakebroker.Logger(slog.New(slog.NewTextHandler(h.log, nil))))
	}
	cluster, err := fakebroker.New(options...)
	if err != nil {
		return err
	}
	if h.log != nil {
		cluster.WatchChanges(h.log.Watcher(cluster.Header()))
	}
	run := newRun(cluster)
	h.current.Store(run)
	h.prepareNext(run)
	return nil
}

// prepareNext keeps for later runs the ports that the system chose. Several
// brokers' are not consecutive, so they cannot be asked for again.
func (h *Host) prepareNext(run *Run) {
	c := &h.config
	if len(c.Upstream) > 0 {
		c.Topics = nil
	}
	if len(run.Addrs()) > 1 {
		return
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	c.Listen = net.JoinHostPort(host, strconv.Itoa(portOf(run.Addrs()[0])))
	ports := map[string]int{}
	for _, client := range run.Clients() {
		ports[client.Name()] = portOf(client.Addrs()[0])
	}
	for i, client := range c.Clients {
		c.Clients[i].Port = ports[client.Name]
	}
}

// portOf is zero for an in-memory address, whose port cannot be asked for.
func portOf(addr string) int {
	_, text, _ := net.SplitHostPort(addr)
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// Reset ends the run and starts another as the first began. If the history went
// to a file, that is kept under the name returned.
func (h *Host) Reset() (kept string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return "", errors.New("the broker is shutting down")
	}
	lost := h.end()
	if kept, err = setAside(h.config.HistoryFile); err == nil {
		err = h.start()
	}
	return kept, errors.Join(lost, err)
}

// Close ends the run and returns its history. The error wraps [ErrHistoryLost]
// if the file of this run, or of an earlier one, failed.
func (h *Host) Close() (*history.History, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	_ = h.end() // kept in h.lost
	h.closeLog()
	return h.Run().History(), h.lost
}

func (h *Host) end() error {
	err := h.Run().end()
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrHistoryLost, err)
		h.lost = err
	}
	return err
}

func (h *Host) closeLog() {
	if h.log != nil {
		h.log.Close()
	}
}

// setAside renames run.jsonl to run.1.jsonl, or the next number that is free.
func setAside(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil //nolint:nilerr // There is nothing to keep.
	}
	extension := filepath.Ext(path)
	for n := 1; ; n++ {
		kept := fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), n, extension)
		if _, err := os.Lstat(kept); err != nil {
			return kept, os.Rename(path, kept)
		}
	}
}
