package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"example.com/fakebroker/history"
)

const txnTimeout = 10 * time.Second

// A producer runs transactions that commit offsets, through the test's own requests.
type producer struct {
	*rig
	txn history.Txn
}

func (p *producer) init() {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &p.txn.ID, int32(txnTimeout.Milliseconds())
	resp := must(p.Request(p.t.Context(), req)).(*kmsg.InitProducerIDResponse)
	check(p.t, kerr.ErrorForCode(resp.ErrorCode))
	p.txn.Producer, p.txn.Epoch = resp.ProducerID, resp.ProducerEpoch
}

func (p *producer) stage(version int16, offset int64, edit func(*kmsg.TxnOffsetCommitRequest)) map[int32]int16 {
	must(p.Request(p.t.Context(), &kmsg.AddOffsetsToTxnRequest{TransactionalID: p.txn.ID, ProducerID: p.txn.Producer, ProducerEpoch: p.txn.Epoch, Group: group}))
	req := p.sample(kmsg.TxnOffsetCommit, version).(*kmsg.TxnOffsetCommitRequest)
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = p.txn.ID, p.txn.Producer, p.txn.Epoch
	if req.Topics[0].Partitions[0].Offset = offset; edit != nil {
		edit(req)
	}
	must(p.Request(p.t.Context(), req))
	return codes(p.last(history.APITxnOffsetCommit).Reply)
}

func (p *producer) end(version int16, commit bool) {
	req := &kmsg.EndTxnRequest{Version: version, TransactionalID: p.txn.ID, ProducerID: p.txn.Producer, ProducerEpoch: p.txn.Epoch, Commit: commit}
	if resp := must(p.Request(p.t.Context(), req)).(*kmsg.EndTxnResponse); resp.ErrorCode == 0 && version >= 5 {
		p.txn.Producer, p.txn.Epoch = resp.ProducerID, resp.ProducerEpoch
	}
}

func (r *rig) unstable() bool {
	req := r.sample(kmsg.OffsetFetch, 7).(*kmsg.OffsetFetchRequest)
	req.RequireStable = true
	return must(r.Request(r.t.Context(), req)).(*kmsg.OffsetFetchResponse).Topics[0].Partitions[0].ErrorCode == kerr.UnstableOffsetCommit.Code
}

func TestStagedOffsetsFollowTheirTransaction(t *testing.T) {
	bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) {
		p := &producer{r, history.Txn{ID: "txn"}}
		for i, tc := range []struct {
			name string
			end  func()
			want int64
		}{
			{"a commit", func() { p.end(3, true) }, 0},
			{"an abort", func() { p.end(3, false) }, 0},
			{"a new producer", p.init, 0},
			{"a timeout", func() { time.Sleep(txnTimeout + 2*time.Millisecond) }, 0},
			{"a commit that bumps the epoch", func() { p.end(5, true) }, 4},
		} {
			p.init()
			equal(t, "staging", p.stage(int16(i+2), int64(i), nil), map[int32]int16{0: 0, 1: 0})
			time.Sleep(txnTimeout / 2)
			equal(t, "unstable before "+tc.name, r.unstable(), true)
			tc.end()
			equal(t, "unstable and offset after "+tc.name, []any{r.unstable(), r.offset(0)}, []any{false, tc.want})
		}
		timeouts := events(r, func(e *history.Event) *string {
			if e.Coordinator == nil || e.Coordinator.Kind != history.TxnTimedOut {
				return nil
			}
			return &e.Coordinator.Txn.ID
		})
		equal(t, "timeouts recorded", timeouts, []string{"txn"})
	})
}

func TestTransactionalOffsetsAreFenced(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		member, p := r.dial("a").joinAlone(), &producer{r, history.Txn{ID: "txn"}}
		p.init()
		zombie := *p
		p.init()
		equal(t, "an old producer", zombie.stage(3, 1, nil)[0], kerr.InvalidProducerEpoch.Code)
		comeback := &kmsg.InitProducerIDRequest{TransactionalID: new("txn"), TransactionTimeoutMillis: 1000, ProducerID: zombie.txn.Producer, ProducerEpoch: zombie.txn.Epoch}
		equal(t, "its comeback", must(r.Request(t.Context(), comeback)).(*kmsg.InitProducerIDResponse).ErrorCode, kerr.ProducerFenced.Code)
		zombie.end(5, false)
		equal(t, "its abort", r.last(history.APIEndTxn).Reply.Error.Is(kerr.ProducerFenced), true)
		stale := func(req *kmsg.TxnOffsetCommitRequest) {
			req.MemberID, req.Generation = member.MemberID, member.Generation+1
		}
		equal(t, "another generation", p.stage(3, 2, stale)[0], kerr.IllegalGeneration.Code)
		p.end(3, true)
		equal(t, "the offset", r.offset(0), -1)

		equal(t, "a partition that does not exist", p.stage(3, 3, func(req *kmsg.TxnOffsetCommitRequest) {
			req.MemberID, req.Generation, req.Topics[0].Partitions[1].Partition = member.MemberID, member.Generation, 9
		}), map[int32]int16{0: 0, 9: kerr.UnknownTopicOrPartition.Code})
		p.end(3, true)
		equal(t, "the offset beside it", r.offset(0), 3)
	})
}

// With one producer and nobody fenced, kfake's own copy of the offsets is an oracle.
func TestPropertyTransactionalOffsetsEqualKfakes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(0, 11), 30, 30).Draw(rt, "steps")
		var ours, theirs []int64
		stuck := false
		bubble(t, Config{Brokers: 2}, func(_ *testing.T, r *rig) {
			p := &producer{r, history.Txn{ID: "txn"}}
			p.init()
			for i, step := range steps {
				switch {
				case step < 6:
					p.stage(int16(step+1), int64(i), nil)
				case step < 10:
					p.end(int16(3+step%2*2), step < 9)
				case step == 10:
					p.init()
				default:
					time.Sleep(txnTimeout * 2 / 3)
				}
				ours, theirs = append(ours, r.offset(0)), append(theirs, r.kfakeOffset())
			}
			time.Sleep(2 * txnTimeout)
			stuck = r.unstable()
		})
		for i := range ours {
			if ours[i] != theirs[i] || stuck {
				rt.Fatalf("ours %v, kfake's %v, left unstable: %v", ours, theirs, stuck)
			}
		}
	})
}

func (r *rig) kfakeOffset() int64 {
	offset := int64(-1)
	check(r.t, r.embedded.store.Do(func(c *kfake.Cluster) error {
		if info := c.GroupInfo(group); info != nil {
			if commit, ok := info.Commits[topic][0]; ok {
				offset = commit.Offset
			}
		}
		return nil
	}))
	return offset
}

func TestFetchesRecordWhichRecordsWereAborted(t *testing.T) {
	r := start(t, Config{})
	cl := r.kgo("producer", kgo.TransactionalID("txn"))
	for _, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		check(t, cl.BeginTransaction())
		for range 2 {
			check(t, cl.ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr())
		}
		check(t, cl.EndTransaction(t.Context(), commit))
	}
	req := fetchRequest(12, 0, 0)
	req.IsolationLevel = 1
	equal(t, "spans", r.seen(r.dial("a"), req).Partitions[0].Log.Spans, []history.Span{
		{First: 0, Last: 1, Transactional: true, Aborted: true}, {First: 2, Last: 2, Control: true},
		{First: 3, Last: 4, Transactional: true}, {First: 5, Last: 5, Control: true},
	})
	equal(t, "the producer's transaction", r.last(history.APIProduce).Request.Txn.ID, "txn")
}
