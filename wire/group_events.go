package wire

import (
	"cmp"

	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/history"
)

// eventKinds holds those that the history spells otherwise than the coordinator.
var eventKinds = map[coordinator.EventKind]history.CoordinatorKind{
	coordinator.Migrated: history.GroupMigrated,
	coordinator.Loaded:   history.GroupLoaded,
}

// record copies a step's events into the history.
func (g *groups) record(events []coordinator.Event) {
	for i := range events {
		g.enrol(&events[i])
	}
	for i := range events {
		e := &events[i]
		client := g.front.roster.client(memberKey{e.Group, e.Member})
		g.front.recorder.Add(history.Event{Client: client, Group: e.Group, Coordinator: translate(e)})
	}
}

// enrol keeps the roster in step with the coordinator.
func (g *groups) enrol(e *coordinator.Event) {
	roster, member := &g.front.roster, memberKey{e.Group, e.Member}
	switch e.Kind {
	case coordinator.MemberAdded, coordinator.MemberReplaced:
		roster.remove(memberKey{e.Group, e.Replaced})
		if g.asking != nil {
			roster.add(member, g.asking.name())
		}
	case coordinator.MemberRemoved:
		roster.remove(member)
	case coordinator.Loaded:
		restored := make(map[memberKey]string, len(e.Members))
		for _, id := range e.Members {
			restored[memberKey{e.Group, id}] = roster.client(memberKey{e.Group, id})
		}
		for _, member := range roster.of("", e.Group) {
			if _, kept := restored[member]; !kept {
				roster.remove(member)
			}
		}
		for member, client := range restored {
			roster.add(member, client)
		}
	}
}

func translate(e *coordinator.Event) *history.Coordinator {
	c := &history.Coordinator{
		Kind:  cmp.Or(eventKinds[e.Kind], history.CoordinatorKind(e.Kind)),
		Cause: history.Cause(e.Cause),
		Type:  string(e.Type), State: string(e.State), Generation: e.Generation,
		Member: e.Member, Instance: e.InstanceID, Previous: e.Replaced,
	}
	if e.Kind == coordinator.StateChanged && e.State == coordinator.Dead {
		c.Kind = history.GroupDeleted
	}
	for _, id := range e.Members {
		c.Members = append(c.Members, history.Member{ID: id})
	}
	for _, p := range e.Partitions {
		if last := len(c.Partitions) - 1; last >= 0 && c.Partitions[last].Topic == p.Topic {
			c.Partitions[last].Indexes = append(c.Partitions[last].Indexes, p.Partition)
		} else {
			c.Partitions = append(c.Partitions, history.TopicPartitions{Topic: p.Topic, Indexes: []int32{p.Partition}})
		}
	}
	return c
}
