package main

import (
	"fmt"
	"slices"
	"sync"
)

// A ledger knows who owns each partition, going by the replies that members have read.
type ledger struct {
	mu       sync.Mutex
	owners   []*member
	unowned  int
	members  int
	bySize   map[int]int // how many members own so many partitions
	balanced chan struct{}
}

func newLedger(members int) *ledger {
	total := members * partitionsEach
	return &ledger{owners: make([]*member, total), unowned: total, members: members, bySize: map[int]int{0: members}, balanced: make(chan struct{}, 1)}
}

// own replaces what a member owns. It fails if another still owns any of it.
func (l *ledger) own(m *member, partitions []int32) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range m.owned {
		l.owners[p] = nil
	}
	l.bySize[len(m.owned)]--
	l.bySize[len(partitions)]++
	l.unowned += len(m.owned) - len(partitions)
	m.owned = nil
	for _, p := range partitions {
		if p < 0 || int(p) >= len(l.owners) {
			return fmt.Errorf("%s was given partition %d of %d", m.name, p, len(l.owners))
		}
		if l.owners[p] != nil {
			return fmt.Errorf("%s was given partition %d, which %s owns", m.name, p, l.owners[p].name)
		}
		l.owners[p] = m
	}
	if m.owned = partitions; l.isBalanced() {
		select {
		case l.balanced <- struct{}{}:
		default:
		}
	}
	return nil
}

func (l *ledger) isBalanced() bool {
	share := len(l.owners) / l.members
	return l.unowned == 0 && l.bySize[share]+l.bySize[share+1] == l.members
}

// strike takes a member that owns nothing off the books.
func (l *ledger) strike() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bySize[0]--
	l.members--
}

// settled returns the owners if every partition has one, in equal shares, and the group has this size.
func (l *ledger) settled(members int) []*member {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.members != members || !l.isBalanced() {
		return nil
	}
	return slices.Clone(l.owners)
}
