package scenario

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/history"
)

// KgoOptions returns franz-go's options for everything in the environment: its
// dialer, group, subscription, protocol and timings. More follow them, and so
// win. It promises those timings, so state any that you lengthen as a promise.
func (e *Env) KgoOptions(more ...kgo.Opt) []kgo.Opt {
	const kgoLeast, kgoLeastAge = 100 * time.Millisecond, 10 * time.Millisecond
	backoff, timeout := e.retryBackoff(), max(e.RequestTimeout, kgoLeast)
	refresh, commitInterval := min(max(e.MetadataRefresh, kgoLeastAge), time.Hour), max(e.CommitInterval, kgoLeast)
	reset := kgo.NewOffset().AtStart()
	if e.Client.Reset == Latest {
		reset = reset.AtEnd()
	}
	opts := []kgo.Opt{
		kgo.SeedBrokers(e.Addrs...), kgo.Dialer(e.Dial), kgo.ClientID(e.Name), kgo.DisableClientMetrics(),
		kgo.ConsumerGroup(e.Group), kgo.ConsumeTopics(e.Topics...), kgo.ConsumeResetOffset(reset), kgo.Balancers(e.balancers()...),
		kgo.SessionTimeout(e.SessionTimeout), kgo.HeartbeatInterval(e.Heartbeat), kgo.RebalanceTimeout(e.RebalanceTimeout),
		kgo.MetadataMaxAge(refresh), kgo.MetadataMinAge(max(min(refresh, backoff), kgoLeastAge)),
		kgo.FetchMaxWait(max(e.FetchWait, kgoLeastAge)), kgo.AutoCommitInterval(commitInterval),
		kgo.RequestTimeoutOverhead(timeout), kgo.RetryTimeout(timeout),
		kgo.RetryBackoffFn(func(int) time.Duration { return backoff }),
	}
	if e.Pattern != "" {
		opts = append(opts, kgo.ConsumeRegex(), kgo.ConsumeTopics(wholeName(e.Pattern)))
	}
	if e.Protocol == KIP848 {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	if e.InstanceID != "" {
		opts = append(opts, kgo.InstanceID(e.InstanceID))
	}
	// franz-go waits a second, whatever its backoff, before it retries some lookups.
	e.Promise(history.Promises{MetadataRefresh: refresh, CommitInterval: commitInterval, RequestTimeout: timeout, Backoff: timeout + max(backoff, time.Second)})
	return append(opts, more...)
}

func (e *Env) retryBackoff() time.Duration { return min(e.Heartbeat/2, 250*time.Millisecond) }

func (e *Env) balancers() []kgo.GroupBalancer {
	byName := map[string]func() kgo.GroupBalancer{
		"range": kgo.RangeBalancer, "roundrobin": kgo.RoundRobinBalancer, "sticky": kgo.StickyBalancer,
		"cooperative-sticky": kgo.CooperativeStickyBalancer, "uniform": kgo.StickyBalancer,
	}
	var balancers []kgo.GroupBalancer
	for _, name := range e.Assignors {
		balancers = append(balancers, byName[name]())
	}
	return balancers
}
