package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"example.com/fakebroker/internal/fidelity"
)

// connections is how many members send at once, each alone in a group.
const connections = 32

// A requestKind is a heartbeat, or a commit of so many partitions.
type requestKind struct {
	name    string
	classic bool
	commits int
}

var requestKinds = []requestKind{
	{"Heartbeat", true, 0},
	{"ConsumerGroupHeartbeat", false, 0},
	{"OffsetCommit of 1 partition", false, 1},
	{"OffsetCommit of 10 partitions", false, partitionsEach},
}

// The figures of a request's trial.
const cpuEach, requestRate = 0, 1

func (b *bench) requests(ctx context.Context) (lines []line) {
	for _, kind := range requestKinds {
		got := b.compare(ctx, kind.trial("requests", b.size(1000, 2), 1))
		lines = append(lines, line{kind.name + ", server CPU", microseconds, got[cpuEach], []goal{atLeast(2, kfakePeer), atLeast(1/1.25, echoPeer)}})
	}
	return lines
}

func (b *bench) pipelined(ctx context.Context) (lines []line) {
	for _, kind := range requestKinds {
		got := b.compare(ctx, kind.trial("pipelined", b.size(100, 2), 32))
		lines = append(lines, line{kind.name + ", 32 in flight", perSecond, got[requestRate], []goal{atLeast(4, kfakePeer, mockPeer)}})
	}
	return lines
}

// trial has each connection send depth requests at once, and read their replies, for so many rounds.
func (k requestKind) trial(name string, rounds, depth int) trial {
	run := func(ctx context.Context, to *server) ([]float64, error) {
		s, err := open(ctx, to, partitionsEach)
		if err != nil {
			return nil, err
		}
		defer s.close()
		s.startClock()
		senders := make([]*sender, connections)
		for i := range senders {
			m, err := s.newMember("m"+strconv.Itoa(i), "g"+strconv.Itoa(i), k.classic, newLedger(1))
			if err != nil {
				return nil, err
			}
			senders[i] = &sender{member: m, requestKind: k, depth: depth}
		}
		if err := s.together(connections, func(i int) error { return senders[i].prepare() }); err != nil {
			return nil, err
		}
		cpu, began := s.cpu(), time.Now()
		if err := s.together(connections, func(i int) error { return senders[i].send(rounds) }); err != nil {
			return nil, err
		}
		took, cpu, total := time.Since(began), s.cpu()-cpu, float64(connections*rounds*depth)
		if err := s.together(connections, func(i int) error { return senders[i].confirm() }); err != nil {
			return nil, err
		}
		return []float64{cpu.Seconds() / total, total / took.Seconds()}, nil
	}
	name += "-" + strings.ReplaceAll(k.name, " ", "-")
	return trial{name: name, servers: append([]string{echoPeer}, brokers...), limit: 20 * time.Second, figures: 2, run: run}
}

func (s *session) together(n int, do func(i int) error) error {
	var all errgroup.Group
	for i := range n {
		all.Go(func() error { return do(i) })
	}
	return s.explain(all.Wait())
}

// A sender repeats a request that it has encoded once, changing only the correlation id and the offsets.
type sender struct {
	*member
	requestKind
	depth          int
	request, reply []byte
	offsetsAt      []int
	sent           int64
}

// unsetOffset marks the places of offsets in an encoded commit.
const unsetOffset = 0x0123456789abcdef

// prepare joins the group, and encodes the request.
func (sn *sender) prepare() (err error) {
	for sn.kind != echoPeer && (len(sn.owned) == 0 || sn.unacked) {
		if err := sn.step(); err != nil {
			return err
		}
	}
	req := sn.heartbeat()
	if sn.commits > 0 {
		req = sn.commit(sn.commits)
	}
	sn.request = kmsg.NewRequestFormatter(kmsg.FormatterClientID(sn.member.name)).AppendRequest(nil, req, 0)
	for at := range sn.request[:len(sn.request)-8] {
		if binary.BigEndian.Uint64(sn.request[at:]) == unsetOffset {
			sn.offsetsAt = append(sn.offsetsAt, at)
		}
	}
	if sn.kind != echoPeer {
		sn.reply, err = sn.acceptance(req)
	}
	return err
}

func (m *member) commit(partitions int) kmsg.Request {
	t := kmsg.OffsetCommitRequestTopic{Topic: topic}
	for p := range int32(partitions) {
		t.Partitions = append(t.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p, Offset: unsetOffset, LeaderEpoch: -1, Metadata: new("")})
	}
	return &kmsg.OffsetCommitRequest{Version: 9, Group: m.group, MemberID: m.id, Generation: m.epoch, Topics: []kmsg.OffsetCommitRequestTopic{t}}
}

// acceptance sends a request and, if it is accepted, returns the frame that every later reply must equal.
func (m *member) acceptance(req kmsg.Request) ([]byte, error) {
	resp, err := fidelity.Ask[kmsg.Response](m.conn, req)
	if err != nil {
		return nil, err
	}
	accepted := true
	switch resp := resp.(type) {
	case *kmsg.HeartbeatResponse:
		accepted = resp.ErrorCode == 0
	case *kmsg.ConsumerGroupHeartbeatResponse:
		accepted = resp.ErrorCode == 0 && resp.MemberEpoch == m.epoch
	case *kmsg.OffsetCommitResponse:
		for _, p := range resp.Topics[0].Partitions {
			accepted = accepted && p.ErrorCode == 0
		}
	}
	if !accepted {
		return nil, fmt.Errorf("refused: %+v", resp)
	}
	frame := make([]byte, 8)
	if resp.IsFlexible() {
		frame = append(frame, 0)
	}
	frame = resp.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame, nil
}

func (sn *sender) send(rounds int) error {
	requests, want := bytes.Repeat(sn.request, sn.depth), bytes.Repeat(sn.reply, sn.depth)
	if sn.kind == echoPeer {
		want = requests
	}
	replies := make([]byte, len(want))
	for range rounds {
		for i := range sn.depth {
			sn.sent++
			request := requests[i*len(sn.request):]
			binary.BigEndian.PutUint32(request[8:], uint32(sn.sent))
			for _, at := range sn.offsetsAt {
				binary.BigEndian.PutUint64(request[at:], uint64(sn.sent))
			}
			if sn.reply != nil {
				binary.BigEndian.PutUint32(want[i*len(sn.reply)+4:], uint32(sn.sent))
			}
		}
		if _, err := sn.conn.Write(requests); err != nil {
			return err
		}
		if _, err := io.ReadFull(sn.conn, replies); err != nil {
			return err
		}
		if !bytes.Equal(replies, want) {
			return fmt.Errorf("the replies were %x, not %x", replies, want)
		}
	}
	return nil
}

// confirm reads back the last offsets committed.
func (sn *sender) confirm() error {
	if sn.commits == 0 || sn.kind == echoPeer {
		return nil
	}
	asked := kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: []int32{0, int32(sn.commits - 1)}}
	stored, err := fidelity.Ask[*kmsg.OffsetFetchResponse](sn.conn, &kmsg.OffsetFetchRequest{Version: 5, Group: sn.group, Topics: []kmsg.OffsetFetchRequestTopic{asked}})
	if err != nil {
		return err
	}
	if len(stored.Topics) == 0 || len(stored.Topics[0].Partitions) == 0 {
		return errors.New("no offset was stored")
	}
	for _, p := range stored.Topics[0].Partitions {
		if p.Offset != sn.sent {
			return fmt.Errorf("partition %d has offset %d after a commit of %d", p.Partition, p.Offset, sn.sent)
		}
	}
	return nil
}
