package conform

import (
	"context"
	"slices"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/scenario"
)

func isPeer(s scenario.Scenario, name string) bool {
	return slices.ContainsFunc(s.Clients, func(c scenario.Client) bool { return c.Name == name && c.Builtin })
}

// peer plays the clients that a case marks builtin. No library would do: a peer
// must offer the client's own assignor, whatever its name, and join for a topic
// that does not exist.
type peer struct {
	// assignor is offered if the peer has this protocol.
	assignor string
	protocol scenario.Protocol
}

func (p peer) Run(ctx context.Context, env *scenario.Env) error {
	config := member.Config{
		Addr: env.Addrs[0], Dial: env.Dial, ClientID: env.Name, Group: env.Group, Topics: env.Topics, Instance: env.InstanceID,
		KIP848: env.Protocol == scenario.KIP848, Cooperative: env.Protocol == scenario.Cooperative, Assignor: env.Assignors[0],
		SessionTimeout: env.SessionTimeout, RebalanceTimeout: env.RebalanceTimeout, Heartbeat: env.Heartbeat,
		FetchWait: env.Heartbeat / 2, MetadataRefresh: env.MetadataRefresh,
		Handle: func(at history.Partition, offset int64) { env.Processed(at.Topic, at.Index, offset) },
	}
	if env.Protocol == p.protocol && !config.KIP848 {
		config.Assignor = p.assignor
	}
	return member.New(config).Live(ctx.Done(), env.Killed())
}
