package fakebroker

import (
	"context"
	"errors"
	"net"
	"sync"

	"example.com/fakebroker/history"
	"example.com/fakebroker/wire"
)

// Client is one client's own way into the broker. Every address in a reply to
// it is its own, so faults and checks know its traffic whichever library sends it.
type Client struct {
	cluster  *Cluster
	endpoint *wire.Endpoint
}

// Client returns the named client's endpoint, and opens it on first use.
func (c *Cluster) Client(name string) (_ *Client, err error) {
	defer explain(&err, "open a client's endpoint")
	return c.client(name, 0)
}

func (c *Cluster) client(name string, port int) (*Client, error) {
	if name == "" {
		return nil, errors.New("a client needs a name")
	}
	endpoint, err := c.front.Endpoint(name, port)
	if err != nil {
		return nil, err
	}
	return &Client{c, endpoint}, nil
}

// Clients returns the endpoints that have been opened, sorted by name.
func (c *Cluster) Clients() []*Client {
	var clients []*Client
	for _, endpoint := range c.front.Endpoints() {
		if endpoint.Name() != "" {
			clients = append(clients, &Client{c, endpoint})
		}
	}
	return clients
}

// Addrs returns the bootstrap addresses of the shared listener, where a client
// is known only by its client id. Prefer a [Client] for each consumer. If the
// listener cannot be opened, as after Close, it logs why and returns none.
func (c *Cluster) Addrs() []string {
	shared, err := c.front.Endpoint("", 0)
	if err != nil {
		c.logger.Error("cannot open the shared listener", "error", err)
		return nil
	}
	return shared.Addrs()
}

// DialContext connects to the shared listener, in memory or over TCP.
func (c *Cluster) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	shared, err := c.front.Endpoint("", 0)
	if err != nil {
		return nil, err
	}
	return shared.DialContext(ctx, network, address)
}

// Name returns the name by which faults and checks know the client.
func (c *Client) Name() string { return c.endpoint.Name() }

// Addrs returns the client's bootstrap addresses, as host:port.
func (c *Client) Addrs() []string { return c.endpoint.Addrs() }

// DialContext connects to one of the client's addresses. Give it to the client
// library as its dialer if the broker is [InMemory]; it works over TCP too.
func (c *Client) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return c.endpoint.DialContext(ctx, network, address)
}

// Crash cuts the client off for good, as if its process had been killed:
// closing it afterwards leaves no goodbye on the wire. For a restart, ask
// [Cluster.Client] for the name again.
func (c *Client) Crash() {
	c.Report("", history.Act{Kind: history.Crashed})
	c.endpoint.Crash()
	groups, _ := c.cluster.Groups(context.Background()) // Without them, only AwaitMembers may return early.
	for _, group := range groups {
		for _, member := range group.Members {
			if member.Client == c.Name() {
				c.cluster.crashed.add(member.ID)
			}
		}
	}
}

// crashedMembers tells a crashed client's member, which lingers until its
// session ends, from that of its restart.
type crashedMembers struct {
	mu  sync.Mutex
	ids map[string]bool
}

func (m *crashedMembers) add(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ids == nil {
		m.ids = map[string]bool{}
	}
	m.ids[id] = true
}

func (m *crashedMembers) has(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ids[id]
}
