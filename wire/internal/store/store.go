// Package store embeds kfake, which keeps the records, topics and
// transactions, and reaches it through in-memory connections.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/wire/internal/frame"
	"example.com/fakebroker/wire/internal/memnet"
)

// ClusterID is the id of every store.
const ClusterID = "fakebroker"

// ErrClosed is returned by every call after Close.
var ErrClosed = errors.New("the broker is closed")

// maxIdle is how many unused links to a node are kept. Each costs three goroutines in kfake.
const maxIdle = 256

// For as long as a link is open, kfake keeps a buffer as large as its largest reply.
// Those above smallReply are counted, and may come to maxBuffered.
const smallReply, maxBuffered = 64 << 10, 64 << 20

// User is an account that may log in with one SASL mechanism.
type User struct{ Mechanism, Name, Password string }

// Config sets up a Store.
type Config struct {
	Nodes          int
	Partitions     int32 // of a topic created with no count
	RetentionBytes int64 // per partition; 0 keeps everything
	Users          []User
}

// A Store is a kfake cluster with a fixed set of nodes, numbered from 0.
type Store struct {
	cluster   *kfake.Cluster
	listeners []*memnet.Listener
	login     []byte // the store's own PLAIN message, if SASL is on

	// gate keeps Close apart from calls into the cluster, which would block for ever after it.
	gate   sync.RWMutex
	closed bool

	mu       sync.Mutex
	idle     [][]frame.Link // by node; nil once closed
	buffers  map[frame.Link]int
	buffered int // their sum
}

// New starts a store.
func New(cfg Config) (*Store, error) {
	s := &Store{idle: make([][]frame.Link, cfg.Nodes), buffers: map[frame.Link]int{}}
	settings := map[string]string{
		"log.segment.bytes": strconv.Itoa(1 << 20), // memory is freed by whole segments
		"log.retention.ms":  "-1",                  // or records with old timestamps would vanish

		// kfake evicts live fetch sessions past its default of 1,000, where Kafka declines new ones.
		"max.incremental.fetch.session.cache.slots": "20000",
	}
	if cfg.RetentionBytes > 0 {
		settings["log.retention.bytes"] = strconv.FormatInt(cfg.RetentionBytes, 10)
	}
	opts := []kfake.Opt{
		kfake.NumBrokers(cfg.Nodes), kfake.DefaultNumPartitions(int(cfg.Partitions)),
		kfake.ClusterID(ClusterID), kfake.BrokerConfigs(settings), kfake.ListenFn(s.listen),
	}
	if len(cfg.Users) > 0 {
		name, password := "fakebroker-"+rand.Text(), rand.Text()
		s.login = []byte("\x00" + name + "\x00" + password)
		opts = append(opts, kfake.EnableSASL(), kfake.User("PLAIN", name, password))
		for _, u := range cfg.Users {
			opts = append(opts, kfake.User(u.Mechanism, u.Name, u.Password))
		}
	}
	var err error
	if s.cluster, err = kfake.NewCluster(opts...); err != nil {
		return nil, fmt.Errorf("start kfake: %w", err)
	}
	return s, nil
}

func (s *Store) listen(_, _ string) (net.Listener, error) {
	l := memnet.Listen("store.invalid:9092")
	s.listeners = append(s.listeners, l)
	return l, nil
}

// Controller is the node that takes topic changes.
func (s *Store) Controller() int32 { return int32(len(s.listeners) - 1) }

// Close stops the cluster, which hangs up on every link.
func (s *Store) Close() {
	s.gate.Lock()
	s.closed = true
	s.gate.Unlock()
	s.cluster.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = nil
}

// Do calls kfake's Go API. The function must not keep the cluster, nor call the store.
func (s *Store) Do(call func(*kfake.Cluster) error) error {
	s.gate.RLock()
	defer s.gate.RUnlock()
	if s.closed {
		return ErrClosed
	}
	return call(s.cluster)
}

// CoordinatorFor names the node that kfake expects a transactional id or a group on.
func (s *Store) CoordinatorFor(key string) (node int32, err error) {
	err = s.Do(func(c *kfake.Cluster) error {
		node = c.CoordinatorFor(key)
		return nil
	})
	return node, err
}

// Dial opens a link that has not logged in.
func (s *Store) Dial(node int32) (frame.Link, error) {
	conn, err := s.listeners[node].Dial(context.Background())
	if err != nil {
		return frame.Link{}, ErrClosed
	}
	return frame.Link{Conn: conn}, nil
}

// Borrow returns a link that is ready for a request. kfake keeps nothing per
// connection but the login, so all clients can share a few links.
func (s *Store) Borrow(node int32) (frame.Link, error) {
	s.mu.Lock()
	if s.idle != nil && len(s.idle[node]) > 0 {
		defer s.mu.Unlock()
		last := len(s.idle[node]) - 1
		link := s.idle[node][last]
		s.idle[node] = s.idle[node][:last]
		return link, nil
	}
	s.mu.Unlock()
	link, err := s.Dial(node)
	if err == nil && s.login != nil {
		if err = s.logIn(link); err != nil {
			link.Close()
		}
	}
	return link, err
}

func (s *Store) logIn(link frame.Link) error {
	if _, err := link.Request(context.Background(), &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}); err != nil {
		return err
	}
	resp, err := link.Request(context.Background(), &kmsg.SASLAuthenticateRequest{SASLAuthBytes: s.login})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.(*kmsg.SASLAuthenticateResponse).ErrorCode)
}

// Return takes back a borrowed link, given the size of the reply and the outcome of its use.
func (s *Store) Return(node int32, link frame.Link, replyBytes int, outcome error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if replyBytes > smallReply && replyBytes > s.buffers[link] {
		s.buffered += replyBytes - s.buffers[link]
		s.buffers[link] = replyBytes
	}
	if outcome != nil || s.idle == nil || len(s.idle[node]) >= maxIdle || s.buffered > maxBuffered {
		s.buffered -= s.buffers[link]
		delete(s.buffers, link)
		link.Close()
		return
	}
	s.idle[node] = append(s.idle[node], link)
}

// Request asks a node a question of the front's own.
func (s *Store) Request(ctx context.Context, node int32, req kmsg.Request) (kmsg.Response, error) {
	link, err := s.Borrow(node)
	if err != nil {
		return nil, err
	}
	resp, err := link.Request(ctx, req)
	s.Return(node, link, 0, err)
	return resp, err
}
