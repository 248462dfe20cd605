package scenario

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/history"
)

// Builtin is a [Consumer] on franz-go that follows every setting of its
// [Client]. With the default ones it is correct: it processes each record at
// least once, and commits what it has processed before it gives a partition up.
type Builtin struct{}

// Run implements [Consumer].
func (Builtin) Run(ctx context.Context, env *Env) error {
	app := &application{env: env, Client: env.Client, tries: map[recordID]int{}}
	if app.FailOn != "" {
		app.failOn = regexp.MustCompile(app.FailOn) // Validate compiled it.
	}
	env.Promise(app.promises())
	if env.Pattern == "" {
		env.OnResubscribe(app.resubscribe)
	}
	for ctx.Err() == nil {
		if err := app.belong(ctx); err != nil {
			return err
		}
	}
	return nil
}

// application is one instance of the built-in consumer.
type application struct {
	Client
	env    *Env
	failOn *regexp.Regexp

	mu      sync.Mutex // guards Topics and what follows
	current *kgo.Client
	tries   map[recordID]int
}

func (a *application) promises() history.Promises {
	return history.Promises{
		ReportsProcessed: true,
		Reset:            history.ResetPolicy(a.Reset),
		Commits:          history.CommitsPeriodically,
		PollGap:          a.env.FetchWait + time.Duration(a.RecordsPerPoll)*time.Duration(max(a.TimePerRecord, a.MaxTimePerRecord)),
	}
}

func (a *application) resubscribe(topics []string) {
	a.mu.Lock()
	old, client := a.Topics, a.current
	a.Topics = topics
	a.mu.Unlock()
	if client == nil {
		return
	}
	client.AddConsumeTopics(topics...)
	if dropped := slices.DeleteFunc(slices.Clone(old), func(t string) bool { return slices.Contains(topics, t) }); len(dropped) > 0 {
		client.PurgeTopicsFromConsuming(dropped...)
	}
}

// membership is the life of one franz-go client, which cannot rejoin once it
// has left.
type membership struct {
	*application
	client *kgo.Client
	// transactions is set for CommitInTransaction.
	transactions *kgo.GroupTransactSession
	offsets      progress
	// overdue is set when the poll timer has left the group.
	overdue atomic.Bool
}

// belong consumes until ctx ends or the poll timer leaves the group.
func (a *application) belong(ctx context.Context) error {
	alive, kill := a.env.untilKilled()
	defer kill()
	m := &membership{application: a}
	if err := m.connect(alive); err != nil {
		return err
	}
	defer m.client.CloseAllowingRebalance()
	for ctx.Err() == nil && !m.overdue.Load() {
		if err := m.pollOnce(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *membership) connect(ctx context.Context) (err error) {
	opts := m.env.KgoOptions(
		kgo.WithContext(ctx), kgo.BlockRebalanceOnPoll(), kgo.ProducerLinger(0),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, gained map[string][]int32) { m.env.Assigned(gained) }),
		kgo.OnPartitionsRevoked(m.revoked),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) { m.forget(lost) }),
	)
	switch m.Commit {
	case CommitAuto:
		opts = append(opts, kgo.AutoCommitMarks())
	case CommitAutoOnDelivery:
		opts = append(opts, kgo.GreedyAutoCommit())
	default:
		opts = append(opts, kgo.DisableAutoCommit(), kgo.AutoCommitInterval(5*time.Second)) // franz-go refuses another interval.
	}
	if m.ReadCommitted || m.Commit == CommitInTransaction {
		opts = append(opts, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Pattern == "" {
		opts = append(opts, kgo.ConsumeTopics(m.Topics...))
	}
	if m.Commit != CommitInTransaction {
		m.client, err = kgo.NewClient(opts...)
	} else if m.transactions, err = kgo.NewGroupTransactSession(append(opts, m.transactionOptions()...)...); err == nil {
		m.client = m.transactions.Client()
	}
	m.current = m.client
	return err
}

func (m *membership) pollOnce(ctx context.Context) error {
	wait := ctx
	if m.offsets.behind() {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, m.env.CommitInterval)
		defer cancel()
	}
	fetches := m.client.PollRecords(wait, m.RecordsPerPoll)
	defer m.client.AllowRebalance()
	if err := fatalError(fetches); err != nil {
		return err
	}
	records := fetches.Records()
	if len(records) > 0 && m.MaxPollInterval > 0 {
		defer time.AfterFunc(time.Duration(m.MaxPollInterval), m.leaveLate).Stop()
	}
	if m.transactions != nil {
		return m.transact(records)
	}
	m.consume(ctx, records)
	return nil
}

// leaveLate is what Java's heartbeat thread does when a poll is overdue. The
// handler, which cannot know, goes on with its batch.
func (m *membership) leaveLate() {
	m.overdue.Store(true)
	m.client.AllowRebalance()
	m.client.LeaveGroup()
}

// fatalError picks out the errors after which Kafka's own consumer gives up.
func fatalError(fetches kgo.Fetches) error {
	fatal := []error{
		kerr.FencedInstanceID, kerr.UnreleasedInstanceID, kerr.GroupAuthorizationFailed, kerr.GroupMaxSizeReached,
		kerr.InconsistentGroupProtocol, kerr.InvalidSessionTimeout, kerr.InvalidGroupID, kerr.UnsupportedAssignor,
	}
	for _, failed := range fetches.Errors() {
		if slices.ContainsFunc(fatal, func(err error) bool { return errors.Is(failed.Err, err) }) {
			return failed.Err
		}
	}
	return nil
}

func (m *membership) revoked(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	if len(revoked) > 0 && !m.overdue.Load() {
		// A commit that fails here costs only duplicates.
		switch m.Commit {
		case CommitAuto:
			_ = client.CommitMarkedOffsets(ctx)
		case CommitAutoOnDelivery:
			_ = client.CommitUncommittedOffsets(ctx)
		case CommitSync, CommitAsyncThenSync:
			m.offsets.commit(ctx, client.CommitOffsetsSync)
		}
	}
	m.forget(revoked)
}

func (m *membership) forget(partitions map[string][]int32) {
	m.offsets.forget(partitions)
	m.env.Revoked(partitions)
}
