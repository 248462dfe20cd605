package fidelity

import (
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A producer is one transactional client. Its id and epoch are not shown.
type producer struct {
	name, txn string
	id        int64
	epoch     int16
}

func (p *player) producer(a *args) *producer {
	name := a.next()
	if p.producers[name] == nil {
		p.producers[name] = &producer{name: name, txn: p.qualify(a.text("txn", name)), id: 1 << 40}
	}
	return p.producers[name]
}

func (p *player) txnLink(pr *producer) (link, error) {
	addr, err := p.coordinator(coordinatorKey{kind: 1, name: pr.txn})
	return link{pr.name, addr}, err
}

// initProducer retries, as every client does, while the coordinator starts or aborts an earlier transaction.
func (p *player) initProducer(a *args) error {
	pr := p.producer(a)
	l, err := p.txnLink(pr)
	if err != nil {
		return err
	}
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &pr.txn, a.millis("timeout", 120_000)
	busy := []int16{kerr.ConcurrentTransactions.Code, kerr.CoordinatorLoadInProgress.Code, kerr.NotCoordinator.Code}
	return Poll("a producer id", func() (bool, error) {
		tellAt(p, l, a, req, func(r *kmsg.InitProducerIDResponse) {
			if !slices.Contains(busy, r.ErrorCode) {
				pr.id, pr.epoch = r.ProducerID, r.ProducerEpoch
				p.say(showCode(r.ErrorCode))
			}
		})
		return len(p.replies) > 0, nil
	})
}

func (p *player) addOffsets(a *args) error {
	pr := p.producer(a)
	l, err := p.txnLink(pr)
	if err != nil {
		return err
	}
	req := &kmsg.AddOffsetsToTxnRequest{
		TransactionalID: pr.txn, ProducerID: pr.id, ProducerEpoch: pr.epoch, Group: p.qualify(a.text("group", mainGroup)),
	}
	tellAt(p, l, a, req, func(r *kmsg.AddOffsetsToTxnResponse) { p.say(showCode(r.ErrorCode)) })
	return nil
}

// txnCommit commits on behalf of the member that as= names, or of none.
func (p *player) txnCommit(a *args) error {
	pr := p.producer(a)
	m := p.memberNamed(a.text("as", adminClient))
	who := p.identity(m, a, "epoch")
	req := &kmsg.TxnOffsetCommitRequest{
		TransactionalID: pr.txn, ProducerID: pr.id, ProducerEpoch: pr.epoch,
		Group: who.group, Generation: who.epoch, MemberID: who.id, InstanceID: who.instance,
	}
	for _, t := range p.commitTopics(a) {
		req.Topics = append(req.Topics, kmsg.TxnOffsetCommitRequestTopic{
			Topic: t.Topic, TopicID: t.TopicID,
			Partitions: mapped(t.Partitions, func(o kmsg.OffsetCommitRequestTopicPartition) kmsg.TxnOffsetCommitRequestTopicPartition {
				return kmsg.TxnOffsetCommitRequestTopicPartition{Partition: o.Partition, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: o.Metadata}
			}),
		})
	}
	return tell(p, pr.name, m.group, a, req, func(r *kmsg.TxnOffsetCommitResponse) {
		var out results
		for _, t := range r.Topics {
			for _, part := range t.Partitions {
				out.add(p.showTopic(t.Topic, t.TopicID), part.Partition, showCode(part.ErrorCode))
			}
		}
		p.say(out.String())
	})
}

// endTxn also waits for the transaction's markers, which Kafka writes after it replies.
func (p *player) endTxn(a *args) error {
	pr := p.producer(a)
	l, err := p.txnLink(pr)
	if err != nil {
		return err
	}
	req := &kmsg.EndTxnRequest{TransactionalID: pr.txn, ProducerID: pr.id, ProducerEpoch: pr.epoch, Commit: !a.flag("abort")}
	tellAt(p, l, a, req, func(r *kmsg.EndTxnResponse) {
		if r.ErrorCode == 0 && r.Version >= 5 {
			pr.id, pr.epoch = r.ProducerID, r.ProducerEpoch
		}
		p.say(showCode(r.ErrorCode))
	})
	return Poll("the transaction's markers", func() (bool, error) {
		r, err := query[*kmsg.DescribeTransactionsResponse](p.network, l.addr, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{pr.txn}})
		if errors.Is(err, errUnsupported) {
			return true, nil
		}
		return err == nil && !strings.HasPrefix(r.TransactionStates[0].State, "Prepare"), err
	})
}
