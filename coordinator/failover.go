package coordinator

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf16"
)

// shard is a set of groups that change node together, like the groups of one
// partition of Kafka's offsets topic.
type shard struct {
	node     int32
	loadedAt instant
}

// placeByHash deals the partitions of the offsets topic to the nodes in turn.
func (c *Coordinator) placeByHash(group string) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		hash = 0
	}
	return int32(int(max(hash, -hash)) % c.settings.offsetsPartitions % len(c.homes))
}

func (c *Coordinator) shardOf(group string) *shard {
	if s := c.moved.Get(group); s != nil {
		return s
	}
	return c.homes[int(uint32(c.place(group)))%len(c.homes)]
}

func (c *Coordinator) lookUp(id string) (*group, *shard) {
	if g := c.groups.Get(id); g != nil {
		return g, g.shard
	}
	return nil, c.shardOf(id)
}

// route returns the group, which may be nil, or why this node cannot answer for it.
func (c *Coordinator) route(node int32, id string) (*group, code) {
	switch g, s := c.lookUp(id); {
	case s.node != node:
		return nil, notCoordinator
	case c.now < s.loadedAt:
		return nil, coordinatorLoading
	default:
		return g, none
	}
}

// routeNamed is route for the APIs that refuse an empty group id.
func (c *Coordinator) routeNamed(node int32, id string) (*group, code) {
	if id == "" {
		return nil, invalidGroupID
	}
	return c.route(node, id)
}

func (c *Coordinator) shards() []*shard { return slices.Concat(c.homes, c.moved.All()) }

// NodeFor names the node that coordinates a group, which need not exist.
func (c *Coordinator) NodeFor(group string) int32 {
	_, s := c.lookUp(group)
	return s.node
}

// MoveGroup hands a group to a node, which may be the one that has it. Parked
// requests get NOT_COORDINATOR, and what was not durable is lost. The node
// answers COORDINATOR_LOAD_IN_PROGRESS until loading has passed.
func (c *Coordinator) MoveGroup(now time.Time, group string, to int32, loading time.Duration) (Output, error) {
	c.begin(now)
	if err := c.checkNodes(to); err != nil {
		return c.out, err
	}
	s := &shard{to, c.now + loading}
	c.moved.Remove(group)
	c.moved.Add(group, s)
	if g := c.groups.Get(group); g != nil {
		g.shard = s
		g.reload()
	}
	return c.finish(), nil
}

// FailOver does MoveGroup for all that one node coordinates, future groups
// included. With from equal to to, it is a restart.
func (c *Coordinator) FailOver(now time.Time, from, to int32, loading time.Duration) (Output, error) {
	c.begin(now)
	if err := c.checkNodes(from, to); err != nil {
		return c.out, err
	}
	affected := slices.DeleteFunc(c.groups.Snapshot(), func(g *group) bool { return g.shard.node != from })
	for _, s := range c.shards() {
		if s.node == from {
			*s = shard{to, c.now + loading}
		}
	}
	for _, g := range affected {
		g.reload()
	}
	return c.finish(), nil
}

func (c *Coordinator) checkNodes(nodes ...int32) error {
	for _, node := range nodes {
		if node < 0 || int(node) >= len(c.homes) {
			return fmt.Errorf("no broker %d (have 0 to %d)", node, len(c.homes)-1)
		}
	}
	return nil
}

// reload drops what was only in the old coordinator's memory. A classic group
// is rebuilt from its last record. Offsets and consumer groups are written at
// every change, so their state is their compacted log, and only timers are lost.
func (g *group) reload() {
	g.suspend(notCoordinator)
	if g.classic != nil {
		g.classic = g.restoreClassic(g.classic.stored)
	}
	g.c.start(&g.load, g.shard.loadedAt-g.c.now)
}

// resume ends the loading period.
func (g *group) resume() {
	g.emit(Event{Kind: Loaded, State: g.currentState(), Members: g.memberIDs()}, nil)
	g.report(g.currentState())
	if g.classic != nil {
		g.classic.resume()
	} else {
		g.consumer.resume()
	}
}
