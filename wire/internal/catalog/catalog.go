// Package catalog remembers the topics of a cluster: their names, ids and sizes.
package catalog

import (
	"encoding/base64"
	"maps"
	"slices"
	"sync"

	"example.com/fakebroker/history"
)

// Topic is one incarnation of a topic.
type Topic struct {
	Name        string
	ID          [16]byte // zero if the cluster is too old to tell
	Incarnation int32
	Partitions  int32
}

// Change words a change to the topic for the history.
func (t Topic) Change(kind history.TopicChangeKind) *history.TopicChange {
	return &history.TopicChange{Kind: kind, Name: t.Name, Incarnation: t.Incarnation, Partitions: t.Partitions}
}

// A Catalog is safe for concurrent use. The zero value is empty.
type Catalog struct {
	mu           sync.RWMutex
	live         map[string]Topic
	byID         map[[16]byte]Topic // deleted ones too, which requests may still name
	incarnations map[string]int32
	partitions   int
}

// Get returns the topic that now has the name.
func (c *Catalog) Get(name string) (Topic, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	t, ok := c.live[name]
	return t, ok
}

// Names lists the topics that exist, sorted.
func (c *Catalog) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Sorted(maps.Keys(c.live))
}

// Partitions counts the partitions of all topics.
func (c *Catalog) Partitions() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.partitions
}

// Resolve returns the name of a topic that a message gives by name or by id.
// The incarnation is zero unless it was a known id; an unknown one becomes text.
func (c *Catalog) Resolve(name string, id [16]byte) (resolved string, incarnation int32) {
	if id == [16]byte{} {
		return name, 0
	}
	c.mu.RLock()
	t, known := c.byID[id]
	c.mu.RUnlock()
	switch {
	case known:
		return t.Name, t.Incarnation
	case name != "":
		return name, 0
	}
	return base64.RawURLEncoding.EncodeToString(id[:]), 0
}

// Put stores a topic. It is a new incarnation unless the name exists.
func (c *Catalog) Put(name string, id [16]byte, partitions int32) Topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live == nil {
		c.live, c.byID, c.incarnations = map[string]Topic{}, map[[16]byte]Topic{}, map[string]int32{}
	}
	old, exists := c.live[name]
	if !exists {
		c.incarnations[name]++
	}
	t := Topic{name, id, c.incarnations[name], partitions}
	c.live[name], c.byID[id] = t, t
	c.partitions += int(partitions - old.Partitions)
	return t
}

// Delete forgets the topic's name, but not its id.
func (c *Catalog) Delete(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partitions -= int(c.live[name].Partitions)
	delete(c.live, name)
}
