// Package proof shows that the checks can be trusted: each wrong client and
// wrong coordinator is caught, and correct ones never are. It holds the wrong
// clients, so that they can also be run before a real cluster; the rest is in
// its tests.
package proof

import (
	"context"
	"slices"
	"time"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/scenario"
)

// Suspect is the client that has the bug. It starts first, and so leads.
const Suspect = "alice"

// peer is always correct.
const peer = "bob"

// Consumer plays a scenario's clients as protocol-level members, which share no
// code with any client library. The zero value is correct.
type Consumer struct {
	// Bug is the [Suspect]'s.
	Bug member.Bug
	// HoldUp is how long each client, by name, takes to give up partitions.
	HoldUp map[string]time.Duration
}

// Run implements [scenario.Consumer].
func (c Consumer) Run(ctx context.Context, env *scenario.Env) error {
	if env.Pattern != "" {
		return scenario.ErrUnsupported
	}
	config := c.config(env)
	env.Promise(history.Promises{
		ReportsProcessed: true, FencesItself: true, StopsOnRevoke: true, Reset: history.ResetEarliest,
		PollGap:        env.FetchWait + config.HoldUp + time.Duration(env.Client.RecordsPerPoll)*time.Duration(env.Client.TimePerRecord),
		RequestTimeout: env.RequestTimeout, Backoff: env.RequestTimeout + env.FetchWait,
		MetadataRefresh: env.MetadataRefresh, CommitInterval: env.CommitInterval,
	})
	return member.New(config).Live(ctx.Done(), env.Killed())
}

func (c Consumer) config(env *scenario.Env) member.Config {
	config := member.Config{
		Addr: env.Addrs[0], Dial: env.Dial, ClientID: env.Name, Group: env.Group, Topics: env.Topics, Instance: env.InstanceID,
		KIP848: env.Protocol == scenario.KIP848, Cooperative: env.Protocol == scenario.Cooperative, Assignor: env.Assignors[0],
		SessionTimeout: env.SessionTimeout, RebalanceTimeout: env.RebalanceTimeout, Heartbeat: env.Heartbeat, FetchWait: env.FetchWait,
		MetadataRefresh: env.MetadataRefresh, RequestTimeout: env.RequestTimeout, CommitInterval: env.CommitInterval,
		HoldUp: c.HoldUp[env.Name], FetchesInHoldUp: true,
		Handle: func(p history.Partition, offset int64) { env.Processed(p.Topic, p.Index, offset) },
	}
	var owned []history.Partition
	config.OnAssigned = func(now []history.Partition) {
		env.Revoked(missingFrom(now, owned))
		env.Assigned(missingFrom(owned, now))
		owned = now
	}
	if env.Name == Suspect {
		config.Bug = c.Bug
	}
	return config
}

// missingFrom returns, by topic, those of all that some lacks.
func missingFrom(some, all []history.Partition) map[string][]int32 {
	missing := map[string][]int32{}
	for _, p := range all {
		if !slices.Contains(some, p) {
			missing[p.Topic] = append(missing[p.Topic], p.Index)
		}
	}
	return missing
}
