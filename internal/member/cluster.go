package member

import (
	"context"
	"maps"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

// cluster is what a member knows of the brokers, and its connections to them.
type cluster struct {
	config *Config
	conns  map[connKey]*conn

	coordinator string
	leaders     map[history.Partition]string // empty for a partition with none
	topicIDs    map[string][16]byte
	topicNames  map[[16]byte]string
	refreshed   time.Time
}

// connKey keeps group traffic apart from fetches, as client libraries do.
type connKey struct {
	addr  string
	group bool
}

// via is a [kmsg.Requestor] that connects on first use.
type via func(context.Context) (*conn, error)

func (v via) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	c, err := v(ctx)
	if err != nil {
		return nil, err
	}
	return c.Request(ctx, request)
}

func (c *cluster) connect(ctx context.Context, key connKey) (*conn, error) {
	if c.conns[key] == nil {
		opened, err := dial(ctx, c.config, key.addr)
		if err != nil {
			return nil, err
		}
		c.conns[key] = opened
	}
	return c.conns[key], nil
}

func (c *cluster) broker(addr string) via {
	return func(ctx context.Context) (*conn, error) { return c.connect(ctx, connKey{addr: addr}) }
}

func (c *cluster) group() via {
	return func(ctx context.Context) (*conn, error) {
		if c.coordinator == "" {
			request := kmsg.NewPtrFindCoordinatorRequest()
			request.CoordinatorKey = c.config.Group
			found, err := request.RequestWith(ctx, c.broker(c.config.Addr))
			if err != nil {
				return nil, err
			}
			if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
				return nil, err
			}
			c.coordinator = joinAddr(found.Host, found.Port)
		}
		return c.connect(ctx, connKey{c.coordinator, true})
	}
}

// refresh looks up every topic, since a leader assigns those of other members
// too. It does nothing while the last answer is younger than maxAge.
func (c *cluster) refresh(ctx context.Context, maxAge time.Duration) error {
	if time.Since(c.refreshed) < maxAge {
		return nil
	}
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.broker(c.config.Addr))
	if err != nil {
		return err
	}
	brokers := map[int32]string{}
	for _, b := range metadata.Brokers {
		brokers[b.NodeID] = joinAddr(b.Host, b.Port)
	}
	before := c.leaders
	c.leaders, c.topicIDs, c.topicNames = map[history.Partition]string{}, map[string][16]byte{}, map[[16]byte]string{}
	for _, topic := range metadata.Topics {
		name := *topic.Topic
		c.topicIDs[name], c.topicNames[topic.TopicID] = topic.TopicID, name
		for _, p := range topic.Partitions {
			c.leaders[history.Partition{Topic: name, Index: p.Partition}] = brokers[p.Leader]
		}
	}
	if c.config.Bug == CachesLeaders {
		maps.Copy(c.leaders, before)
	}
	c.refreshed = time.Now()
	return nil
}

// forget hangs up, and has the coordinator and the leaders looked up again.
func (c *cluster) forget() {
	for _, open := range c.conns {
		open.Close()
	}
	clear(c.conns)
	c.refreshed = time.Time{}
	if c.config.Bug != CachesCoordinator {
		c.coordinator = ""
	}
}

func joinAddr(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }
