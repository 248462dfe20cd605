package main

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/internal/fidelity"
)

// Requests are sent at the newest versions that every peer reads correctly.

const (
	topic          = "orders"
	partitionsEach = 10
)

// A session is one trial's connections to a server. The first error, or the time limit, closes them all.
type session struct {
	*server
	ctx     context.Context
	fail    context.CancelCauseFunc
	topicID [16]byte
}

// open creates the topic. End the session with close.
func open(ctx context.Context, to *server, partitions int) (*session, error) {
	s := &session{server: to}
	if s.ctx, s.fail = context.WithCancelCause(ctx); s.kind == echoPeer {
		return s, nil
	}
	c, err := s.dial("admin")
	if err == nil {
		err = s.createTopic(c, partitions)
	}
	if err == nil {
		err = s.awaitTopic(c, partitions)
	}
	if err == nil && s.kind == kafkaPeer {
		err = awaitCoordinator(c)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() { s.fail(nil) }

// startClock starts the time limit, and returns the time.
func (s *session) startClock() time.Time {
	timer := time.AfterFunc(s.limit, s.cutOff)
	context.AfterFunc(s.ctx, func() { timer.Stop() })
	return time.Now()
}

func (s *session) cutOff() {
	s.fail(fmt.Errorf("cut off after %s: %w", s.limit, context.DeadlineExceeded))
}

// explain gives the reason for which the session ended in place of what that did to a connection.
func (s *session) explain(err error) error {
	if err != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return err
}

// dial returns once the server has accepted the connection. The mock's backlog is tiny, so call it for one at a time.
func (s *session) dial(clientID string) (*fidelity.Conn, error) {
	socket, err := new(net.Dialer).DialContext(s.ctx, "tcp", s.addr)
	if err != nil {
		return nil, err
	}
	_ = socket.(*net.TCPConn).SetLinger(0) // or tens of thousands of ports stay taken
	context.AfterFunc(s.ctx, func() { socket.Close() })
	c := fidelity.NewConn(socket, clientID)
	if s.kind != echoPeer {
		_, err = fidelity.Ask[*kmsg.ApiVersionsResponse](c, new(kmsg.ApiVersionsRequest))
	}
	return c, err
}

func (s *session) createTopic(c *fidelity.Conn, partitions int) error {
	if s.kind == mockPeer {
		return s.order("topic", topic, partitions)
	}
	created, err := fidelity.Ask[*kmsg.CreateTopicsResponse](c, &kmsg.CreateTopicsRequest{
		Version: 5, TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: int32(partitions), ReplicationFactor: 1}},
	})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(created.Topics[0].ErrorCode)
}

func (s *session) awaitTopic(c *fidelity.Conn, partitions int) error {
	return fidelity.Poll("the topic", func() (bool, error) {
		known, err := fidelity.Ask[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(topic)}}})
		if err != nil {
			return false, err
		}
		s.topicID = known.Topics[0].TopicID
		return len(known.Topics[0].Partitions) == partitions, nil
	})
}

// awaitCoordinator makes Kafka create and load its offsets topic.
func awaitCoordinator(c *fidelity.Conn) error {
	return fidelity.Poll("the coordinator", func() (bool, error) {
		found, err := fidelity.Ask[*kmsg.FindCoordinatorResponse](c, &kmsg.FindCoordinatorRequest{Version: 2, CoordinatorKey: "any"})
		if err != nil || found.ErrorCode != 0 {
			return false, err
		}
		for _, group := range []string{"0", "1", "2"} { // one on each partition
			fetched, err := fidelity.Ask[*kmsg.OffsetFetchResponse](c, &kmsg.OffsetFetchRequest{Version: 5, Group: group})
			if err != nil || fetched.ErrorCode != 0 {
				return false, err
			}
		}
		return true, nil
	})
}
