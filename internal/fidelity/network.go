package fidelity

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	mainGroup   = "g"
	adminClient = "admin"
	unsupported = "unsupported"
)

var errUnsupported = errors.New(unsupported)

// usualVersions are sent unless a step names another, or the target is older.
var usualVersions = map[kmsg.Key]int16{
	kmsg.Metadata: 12, kmsg.FindCoordinator: 4, kmsg.CreateTopics: 7, kmsg.CreatePartitions: 3, kmsg.DeleteTopics: 5,
	kmsg.JoinGroup: 9, kmsg.SyncGroup: 5, kmsg.Heartbeat: 4, kmsg.LeaveGroup: 5, kmsg.ConsumerGroupHeartbeat: 1,
	kmsg.OffsetCommit: 9, kmsg.OffsetFetch: 9, kmsg.OffsetDelete: 0,
	kmsg.InitProducerID: 4, kmsg.AddOffsetsToTxn: 3, kmsg.TxnOffsetCommit: 5, kmsg.EndTxn: 5, kmsg.DescribeTransactions: 0,
	kmsg.DescribeGroups: 6, kmsg.ConsumerGroupDescribe: 1, kmsg.ListGroups: 5, kmsg.DeleteGroups: 2,
	kmsg.DescribeConfigs: 4, kmsg.IncrementalAlterConfigs: 1,
}

// A network finds brokers and keeps each client's connections to them.
type network struct {
	Target
	versions     map[int16]kmsg.ApiVersionsResponseApiKey
	brokers      []string
	ownHost      string // as a broker should describe it
	coordinators map[coordinatorKey]string
	former       map[coordinatorKey]string // before the last failover
	idle         map[link][]*Conn
	links        map[*Conn]link
}

type link struct{ client, addr string }

type coordinatorKey struct {
	kind int8 // 0 for a group, 1 for a transactional id
	name string
}

func newNetwork(t Target) *network {
	return &network{
		Target:       t,
		versions:     map[int16]kmsg.ApiVersionsResponseApiKey{},
		coordinators: map[coordinatorKey]string{},
		idle:         map[link][]*Conn{},
		links:        map[*Conn]link{},
	}
}

func (n *network) connect() error {
	if _, err := n.take(adminClient, n.Bootstrap); err != nil { // to learn the versions
		return err
	}
	meta, err := query[*kmsg.MetadataResponse](n, n.Bootstrap, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
	if err != nil {
		return err
	}
	for _, b := range meta.Brokers {
		n.brokers = append(n.brokers, hostPort(b.Host, b.Port))
	}
	return nil
}

func (n *network) close() {
	for conn := range n.links {
		conn.Close()
	}
}

// take returns a connection that the broker has accepted and that nobody else uses.
func (n *network) take(client, addr string) (*Conn, error) {
	l := link{client, addr}
	if idle := n.idle[l]; len(idle) > 0 {
		n.idle[l] = idle[1:]
		return idle[0], nil
	}
	raw, err := n.Dial(addr)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(raw.LocalAddr().String()) // a wrong host shows in the replies
	n.ownHost = "/" + host
	conn := NewConn(raw, client)
	n.links[conn] = l
	versions, err := Ask[*kmsg.ApiVersionsResponse](conn, kmsg.NewPtrApiVersionsRequest())
	if err != nil {
		return nil, err
	}
	for _, key := range versions.ApiKeys {
		n.versions[key.ApiKey] = key
	}
	return conn, nil
}

// finish reads the reply on a taken connection and gives the connection back.
func (n *network) finish(conn *Conn) (kmsg.Response, error) {
	resp, err := conn.receive(cmp.Or(n.ReplyLimit, Patience))
	if err != nil {
		return nil, err
	}
	n.idle[n.links[conn]] = append(n.idle[n.links[conn]], conn)
	return resp, nil
}

// pickVersion sets the request's version and reports whether the target serves it.
func (n *network) pickVersion(a *args, req kmsg.Request) bool {
	served, ok := n.versions[req.Key()]
	usual := cmp.Or(n.Versions[kmsg.Key(req.Key())], usualVersions[kmsg.Key(req.Key())])
	version := int16(a.number("v", int32(min(usual, served.MaxVersion))))
	req.SetVersion(version)
	return ok && served.MinVersion <= version && version <= served.MaxVersion
}

func exchange[R kmsg.Response](n *network, l link, a *args, req kmsg.Request) (reply R, err error) {
	if !n.pickVersion(a, req) {
		return reply, errUnsupported
	}
	conn, err := n.take(l.client, l.addr)
	if err != nil {
		return reply, err
	}
	if err := conn.send(req); err != nil {
		return reply, err
	}
	resp, err := n.finish(conn)
	if err != nil {
		return reply, err
	}
	return resp.(R), nil
}

// query asks on the player's own behalf.
func query[R kmsg.Response](n *network, addr string, req kmsg.Request) (R, error) {
	return exchange[R](n, link{adminClient, addr}, &args{}, req)
}

// tell sends a step's request to a group's coordinator and has show say the reply.
func tell[R kmsg.Response](p *player, client, group string, a *args, req kmsg.Request, show func(R)) error {
	addr, err := p.route(a, group)
	if err != nil {
		return err
	}
	tellAt(p, link{client, addr}, a, req, show)
	return nil
}

func tellAt[R kmsg.Response](p *player, l link, a *args, req kmsg.Request, show func(R)) {
	if reply, err := exchange[R](p.network, l, a, req); err != nil {
		p.say(showFailure(err))
	} else {
		show(reply)
	}
}

func showFailure(err error) string {
	switch {
	case errors.Is(err, errUnsupported):
		return unsupported
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "silence"
	case errors.Is(err, kbin.ErrNotEnoughData):
		return "garbled"
	}
	return "hang-up"
}

// route picks the broker for a step: the group's coordinator, unless to= says otherwise.
func (p *player) route(a *args, group string) (string, error) {
	key := coordinatorKey{name: p.qualify(a.text("group", group))}
	if key.name == "" && len(p.brokers) == 1 {
		return p.brokers[0], nil
	}
	addr, err := p.coordinator(key)
	switch to := a.text("to", ""); to {
	case "":
		return addr, err
	case "former":
		return p.former[key], err
	case "other":
		if i := slices.IndexFunc(p.brokers, func(b string) bool { return b != addr }); i >= 0 {
			return p.brokers[i], err
		}
	}
	return "", errors.New("to= takes former or other, and needs several brokers")
}

func (n *network) coordinator(key coordinatorKey) (string, error) {
	err := Poll("a coordinator of "+key.name, func() (bool, error) {
		if n.coordinators[key] != "" {
			return true, nil
		}
		resp, err := query[*kmsg.FindCoordinatorResponse](n, n.Bootstrap, findRequest(key.kind, key.name))
		if err != nil {
			return false, err
		}
		found := foundCoordinators(resp)[0]
		if found.ErrorCode == 0 {
			n.coordinators[key] = hostPort(found.Host, found.Port)
		} else if err := kerr.ErrorForCode(found.ErrorCode); !kerr.IsRetriable(err) {
			return false, fmt.Errorf("find the coordinator of %q: %w", key.name, err)
		}
		return found.ErrorCode == 0, nil
	})
	return n.coordinators[key], err
}

func (n *network) forgetCoordinators() {
	n.former, n.coordinators = n.coordinators, map[coordinatorKey]string{}
}

func findRequest(kind int8, keys ...string) *kmsg.FindCoordinatorRequest {
	return &kmsg.FindCoordinatorRequest{CoordinatorType: kind, CoordinatorKey: keys[0], CoordinatorKeys: keys}
}

func foundCoordinators(r *kmsg.FindCoordinatorResponse) []kmsg.FindCoordinatorResponseCoordinator {
	if len(r.Coordinators) > 0 {
		return r.Coordinators
	}
	return []kmsg.FindCoordinatorResponseCoordinator{{ErrorCode: r.ErrorCode, NodeID: r.NodeID, Host: r.Host, Port: r.Port}}
}

func hostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
