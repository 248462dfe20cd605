package fakebroker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/fakebroker/history"
)

// Group is the state of a group at one moment.
type Group struct {
	Name string `json:"name"`
	// Type is "classic" or "consumer" (KIP-848).
	Type string `json:"type,omitempty"`
	// State is as Kafka spells it. A group that does not exist is "Dead".
	State string `json:"state"`
	// Generation is the generation or the group epoch.
	Generation int32 `json:"generation"`
	// Members are sorted by client.
	Members []Member `json:"members"`
}

// Member is the state of one of a group's members.
type Member struct {
	ID       string              `json:"id"`
	Instance string              `json:"instance,omitempty"`
	Client   string              `json:"client"`
	Topics   []string            `json:"topics"`
	Assigned []history.Partition `json:"assigned"`
	// Awaited is what the group needs from this member to become stable:
	// "JoinGroup", "SyncGroup", "revocation" or "heartbeat".
	Awaited string `json:"awaited,omitempty"`
}

// Group describes a group.
func (c *Cluster) Group(ctx context.Context, name string) (_ Group, err error) {
	defer explain(&err, "")
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	return c.group(ctx, name)
}

// Groups describes every group, sorted by name.
func (c *Cluster) Groups(ctx context.Context) (_ []Group, err error) {
	defer explain(&err, "")
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	names, err := c.front.Groups(ctx)
	groups := make([]Group, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		groups[i], err = c.group(ctx, names[i])
	}
	return groups, err
}

func (c *Cluster) group(ctx context.Context, name string) (Group, error) {
	summary, members, err := c.front.Group(ctx, name)
	group := Group{name, string(summary.Type), string(summary.State), summary.Generation, make([]Member, len(members))}
	for i, m := range members {
		assigned := make([]history.Partition, len(m.Assigned))
		for j, p := range m.Assigned {
			assigned[j] = history.Partition{Topic: p.Topic, Index: p.Partition}
		}
		slices.SortFunc(assigned, history.Partition.Compare)
		group.Members[i] = Member{m.ID, m.InstanceID, cmp.Or(m.Client, m.ClientID), append([]string{}, m.Topics...), assigned, m.Awaited}
	}
	slices.SortFunc(group.Members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.ID, b.ID)) })
	return group, err
}

// String describes the group in a few lines, with those whom it awaits first.
func (g Group) String() string {
	const shown = 12
	var text strings.Builder
	fmt.Fprintf(&text, "group %q is %s at generation %d, with %d members", g.Name, g.State, g.Generation, len(g.Members))
	members := slices.Clone(g.Members)
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(b.Awaited, a.Awaited) })
	for _, m := range members[:min(len(members), shown)] {
		fmt.Fprintf(&text, "\n  %q has %q", m.Client, m.Assigned[:min(len(m.Assigned), shown)])
		if len(m.Assigned) > shown {
			fmt.Fprintf(&text, " and %d more", len(m.Assigned)-shown)
		}
		if m.Awaited != "" {
			fmt.Fprintf(&text, "; its %s is awaited", m.Awaited)
		}
	}
	if len(members) > shown {
		fmt.Fprintf(&text, "\n  and %d more", len(members)-shown)
	}
	return text.String()
}
