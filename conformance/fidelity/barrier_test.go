package fidelity

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
	"time"

	"example.com/fakebroker/conformance/kafka"
	"example.com/fakebroker/internal/fidelity"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Cases keep a second between any step and any timer that it could race with.
const usualLag = 700 * time.Millisecond

// play runs a case under fresh names, again if the machine was too busy for its timetable.
func (k *cluster) play(ctx context.Context, c *fidelity.Case, maxLag time.Duration) (steps []fidelity.Step, err error) {
	for range 8 {
		if steps, err = k.playOnce(ctx, c, maxLag); !errors.Is(err, fidelity.ErrLate) {
			break
		}
	}
	return steps, err
}

func (k *cluster) playOnce(ctx context.Context, c *fidelity.Case, maxLag time.Duration) ([]fidelity.Step, error) {
	id := k.plays.Add(1)
	b := &barrier{cluster: k, ctx: ctx, scratch: fmt.Sprint("scratch-", id)}
	if err := b.connect(); err != nil {
		return nil, err
	}
	defer func() { b.conn.Close() }()
	return fidelity.Play(c, fidelity.Target{
		Bootstrap: k.Addrs[0], Dial: dialTCP, Prefix: fmt.Sprintf("case%d-", id), MaxLag: maxLag,
		Answered: hasReply, Settle: b.settle, Publish: b.publish, Failover: b.failover,
	})
}

// hasReply asks the kernel, since a read deadline can pass before Go even tries the read.
func hasReply(c *fidelity.Conn, _ bool) bool {
	raw, err := c.Conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return true
	}
	_ = raw.Control(func(fd uintptr) {
		_, _, err = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return !errors.Is(err, syscall.EAGAIN)
}

// A barrier waits for Kafka's background work by queueing more work behind it.
// All groups share one coordinator shard, and each queue on the way is first in, first out.
type barrier struct {
	*cluster
	ctx     context.Context
	scratch string         // a group of the barrier's own
	conn    *fidelity.Conn // to the coordinator
}

func (b *barrier) connect() error {
	return fidelity.Poll("a loaded coordinator", func() (bool, error) {
		found, err := (&kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{b.scratch}}).RequestWith(b.ctx, b.Client.Broker(0))
		if err != nil || found.Coordinators[0].ErrorCode != 0 {
			return false, err
		}
		conn, err := dialTCP(net.JoinHostPort(found.Coordinators[0].Host, strconv.Itoa(int(found.Coordinators[0].Port))))
		if err != nil {
			return false, err
		}
		b.conn = fidelity.NewConn(conn, "barrier")
		refusal, err := b.write()
		if err != nil || refusal != nil {
			conn.Close()
		}
		return refusal == nil, err
	})
}

// settle passes the network thread, the timer that ends a first join phase,
// the coordinator's log, and the network thread again.
func (b *barrier) settle() error {
	if err := b.ping(); err != nil {
		return err
	}
	if b.noDelay {
		if err := b.joinAndLeave(); err != nil {
			return err
		}
	}
	refusal, err := b.write()
	return errors.Join(refusal, err, b.ping())
}

func (b *barrier) ping() error {
	_, err := fidelity.Ask[*kmsg.ApiVersionsResponse](b.conn, kmsg.NewPtrApiVersionsRequest())
	return err
}

func (b *barrier) joinAndLeave() error {
	joined, err := fidelity.Ask[*kmsg.JoinGroupResponse](b.conn, &kmsg.JoinGroupRequest{
		Group: b.scratch, SessionTimeoutMillis: 60_000, ProtocolType: "barrier", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "barrier"}},
	})
	if err != nil {
		return err
	}
	_, err = fidelity.Ask[*kmsg.LeaveGroupResponse](b.conn, &kmsg.LeaveGroupRequest{Group: b.scratch, MemberID: joined.MemberID})
	return errors.Join(err, kerr.ErrorForCode(joined.ErrorCode))
}

// write is answered only once every earlier write of the coordinator is.
func (b *barrier) write() (refusal, err error) {
	r, err := fidelity.Ask[*kmsg.DeleteGroupsResponse](b.conn, &kmsg.DeleteGroupsRequest{Groups: []string{b.scratch}})
	if err != nil || r.Groups[0].ErrorCode == kerr.GroupIDNotFound.Code {
		return nil, err
	}
	return kerr.ErrorForCode(r.Groups[0].ErrorCode), nil
}

// publish makes two metadata changes in turn. A broker that shows the first has
// begun to publish all before it; one that shows the second has finished.
func (b *barrier) publish() error {
	return errors.Join(b.changeMetadata(), b.changeMetadata())
}

// changeMetadata raises a client quota, and waits until every broker shows it.
func (b *barrier) changeMetadata() error {
	const entity, key = "client-id", "producer_byte_rate"
	b.publishing.Lock()
	b.published++
	value := float64(b.published)
	_, err := b.Admin.AlterClientQuotas(b.ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: entity, Name: new("nobody")}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: key, Value: value}},
	}})
	b.publishing.Unlock()
	for node := range b.Addrs {
		err = errors.Join(err, fidelity.Poll("metadata to spread", func() (bool, error) {
			r, err := kmsg.NewPtrDescribeClientQuotasRequest().RequestWith(b.ctx, b.Client.Broker(node))
			return err == nil && len(r.Entries) == 1 && r.Entries[0].Values[0].Value >= value, err
		}))
	}
	return err
}

// failover hands the offsets partition to its next replica, as a rolling restart does.
func (b *barrier) failover(string) error {
	old := b.conn
	defer old.Close()
	if err := b.MoveLeader(b.ctx, kafka.OffsetsTopic, 0); err != nil {
		return err
	}
	err := fidelity.Poll("the old coordinator to resign", func() (bool, error) {
		refusal, err := b.write()
		return errors.Is(refusal, kerr.NotCoordinator), err
	})
	return errors.Join(err, b.publish(), b.ping(), b.connect())
}
