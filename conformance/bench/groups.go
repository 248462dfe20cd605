package main

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// The figures of a group's trial.
const (
	formTime = iota
	peakMemory
	leaveTime
	othersMoved
)

func (b *bench) consumerGroup(ctx context.Context) []line {
	size := b.size(1000, 8)
	got := b.compare(ctx, groupTrial("consumer-group", size, false, 5, brokers, 20*time.Second))
	return []line{
		{"Form a KIP-848 group of " + count(size), milliseconds, got[formTime], []goal{atLeast(10, kfakePeer, mockPeer)}},
		{"One of them leaves", milliseconds, got[leaveTime], []goal{atLeast(2, kfakePeer)}},
		{"Others' partitions that move then", partitions, got[othersMoved], []goal{atMost(0)}},
	}
}

func (b *bench) largeGroup(ctx context.Context) []line {
	size := b.size(10_000, 8)
	got := b.compare(ctx, groupTrial("large-group", size, false, 0, []string{us, kfakePeer, mockPeer}, 10*time.Second))
	return []line{
		{"Form a KIP-848 group of " + count(size), seconds, got[formTime], []goal{atMost(10)}},
		{"The server's peak memory then", gibibytes, got[peakMemory], []goal{atMost(1 << 30)}},
	}
}

// The mock is left out: it makes each round but the first wait for nearly a session timeout.
func (b *bench) classicGroup(ctx context.Context) []line {
	size := b.size(1000, 8)
	got := b.compare(ctx, groupTrial("classic-group", size, true, 5, []string{us, kfakePeer, kafkaPeer}, 20*time.Second))
	return []line{
		{"Form a classic group of " + count(size), milliseconds, got[formTime], []goal{atLeast(2, kfakePeer)}},
		{"One of them leaves", milliseconds, got[leaveTime], []goal{atLeast(2, kfakePeer)}},
	}
}

func count(n int) string { return number(float64(n)) }

func groupTrial(name string, size int, classic bool, leavers int, servers []string, limit time.Duration) trial {
	run := func(ctx context.Context, to *server) ([]float64, error) {
		s, err := open(ctx, to, size*partitionsEach)
		if err != nil {
			return nil, err
		}
		defer s.close()
		g := group{session: s, ledger: newLedger(size)}
		if err := g.connect(classic); err != nil {
			return nil, s.explain(err)
		}
		return g.formAndShrink(leavers)
	}
	return trial{name: name, servers: servers, limit: limit, figures: othersMoved + 1, run: run, timed: true}
}

type group struct {
	*session
	*ledger
	crowd []*member
}

func (g *group) connect(classic bool) error {
	// A server that polls all its connections for each request takes long even over this.
	late := time.AfterFunc(g.limit, g.cutOff)
	defer late.Stop()
	for i := range g.members {
		m, err := g.newMember("m"+strconv.Itoa(i), "billing", classic, g.ledger)
		if err != nil {
			return err
		}
		g.crowd = append(g.crowd, m)
	}
	return nil
}

func (g *group) formAndShrink(leavers int) ([]float64, error) {
	began := g.startClock()
	for _, m := range g.crowd {
		go func() {
			if err := m.run(); err != nil {
				g.fail(err)
			}
		}()
	}
	owners, err := g.awaitSettled(len(g.crowd))
	if err != nil {
		return nil, err
	}
	formed := time.Since(began).Seconds()
	memory, err := g.peakMemory()
	if err != nil || leavers == 0 {
		return []float64{formed, memory}, err
	}
	var took []float64
	moved := 0
	for i, leaver := range g.crowd[len(g.crowd)-leavers:] {
		before := owners
		leaver.leaving.Store(true)
		if owners, err = g.awaitSettled(len(g.crowd) - i - 1); err != nil {
			return []float64{formed, memory}, fmt.Errorf("after %s left: %w", leaver.name, err)
		}
		took = append(took, time.Since(leaver.leftAt).Seconds())
		for p, owner := range before {
			if owner != leaver && owner != owners[p] {
				moved++
			}
		}
	}
	return []float64{formed, memory, median(took), float64(moved)}, nil
}

func (g *group) awaitSettled(size int) ([]*member, error) {
	for {
		select {
		case <-g.balanced:
			if owners := g.settled(size); owners != nil {
				return owners, nil
			}
		case <-g.ctx.Done():
			return nil, context.Cause(g.ctx)
		}
	}
}
