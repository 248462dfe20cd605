package report_test

import (
	"fmt"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// story makes up the history of a correct eager group, of any size. Each round
// is followed by polls in which every member reads and commits one record of
// each of its partitions.
type story struct {
	members, partitions, rounds, polls int
	// name goes into the names of the group, the topic and the clients.
	name string
	// rewind makes the last commit of the first member go back to offset 0.
	rewind bool

	h history.History
}

var shortStory = story{members: 3, partitions: 12, rounds: 3, polls: 5, name: "x"}

func (s story) checked() *assertions.Result {
	return assertions.Run(s.history(), assertions.Defaults()...)
}

func (s story) history() *history.History {
	s.h.Header = history.Header{Start: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), Seed: 7, Upstream: true}
	s.h.Events = []*history.Event{{Seq: 1, At: s.tick(), Topic: &history.TopicChange{
		Kind: history.TopicCreated, Name: s.name, Incarnation: 1, Partitions: int32(s.partitions),
	}}}
	for round := range s.rounds {
		shares := s.rebalance(round)
		for poll := range s.polls {
			for member, share := range shares {
				s.poll(member, round, share, int64(round*s.polls+poll))
			}
		}
		if s.rewind && round == s.rounds-1 {
			s.commit(0, round, shares[0], 0)
			s.commit(0, round, shares[0], int64(s.rounds*s.polls))
		}
	}
	s.tick()
	return &s.h
}

func (s *story) tick() time.Duration {
	s.h.End += 20 * time.Microsecond
	return s.h.End
}

func (s *story) id(member int) string { return fmt.Sprint(s.name, "-", member) }

func (s *story) ask(member int, api history.API, request history.Request) *history.Exchange {
	e := &history.Event{Seq: int64(len(s.h.Events) + 1), At: s.tick(), Client: s.id(member)}
	if api != history.APIFetch {
		e.Group = s.name
	}
	e.Exchange = &history.Exchange{API: api, Version: 8, Conn: int64(member + 1), Applied: s.tick(), Request: request}
	s.h.Events = append(s.h.Events, e)
	return e.Exchange
}

func (s *story) answer(x *history.Exchange, reply history.Reply) {
	x.Reply, x.Answered, x.Written = &reply, s.tick(), s.tick()
}

func (s *story) rebalance(round int) []history.Partitions {
	var (
		joins   []*history.Exchange
		members []history.Member
		plan    []history.Assignment
		shares  []history.Partitions
	)
	join := &history.Join{
		SessionTimeout: time.Minute, RebalanceTimeout: time.Minute, ProtocolType: "consumer",
		Protocols: []history.Protocol{{Name: "roundrobin", Topics: []string{s.name}, Generation: -1}},
	}
	for member := range s.members {
		share := history.Partitions{{Topic: s.name}}
		for p := (member + round) % s.members; p < s.partitions; p += s.members {
			share[0].Indexes = append(share[0].Indexes, int32(p))
		}
		joins = append(joins, s.ask(member, history.APIJoinGroup, history.Request{Member: s.id(member), Join: join}))
		members, shares = append(members, history.Member{ID: s.id(member)}), append(shares, share)
		plan = append(plan, history.Assignment{Member: s.id(member), Partitions: share})
	}
	s.h.End += 200 * time.Millisecond
	for member, x := range joins {
		s.answer(x, history.Reply{Member: s.id(member), Generation: int32(round + 1), Leader: s.id(0), Protocol: "roundrobin", Members: members})
		members = nil // only the leader is told
	}
	for member, share := range shares {
		request := history.Request{Member: s.id(member), Generation: int32(round + 1), Assignments: plan}
		s.answer(s.ask(member, history.APISyncGroup, request), history.Reply{Assigned: share})
		plan = nil
		stored := int64(round * s.polls)
		if round == 0 {
			stored = -1
		}
		s.answer(s.ask(member, history.APIOffsetFetch, history.Request{Partitions: at(share, 0)}), history.Reply{Partitions: at(share, stored)})
	}
	return shares
}

func (s *story) poll(member, round int, share history.Partitions, offset int64) {
	batches := at(share, 0)
	log := &history.LogData{HighWatermark: offset + 1, LastStable: offset + 1, Spans: []history.Span{{First: offset, Last: offset}}}
	for i := range batches {
		batches[i].Log = log
	}
	s.answer(s.ask(member, history.APIFetch, history.Request{Partitions: at(share, offset), Fetch: &history.Fetch{}}), history.Reply{Partitions: batches})
	s.commit(member, round, share, offset+1)
}

func (s *story) commit(member, round int, share history.Partitions, offset int64) {
	request := history.Request{Member: s.id(member), Generation: int32(round + 1), Partitions: at(share, offset)}
	s.answer(s.ask(member, history.APIOffsetCommit, request), history.Reply{Partitions: at(share, 0)})
}

func at(share history.Partitions, offset int64) []history.PartitionData {
	data := make([]history.PartitionData, 0, len(share[0].Indexes))
	for p := range share.All() {
		data = append(data, history.PartitionData{Partition: p, Offset: offset})
	}
	return data
}
