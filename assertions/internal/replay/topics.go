package replay

import (
	"sort"

	"example.com/fakebroker/history"
)

// maxPartitions keeps a damaged history from claiming all memory.
const maxPartitions = 1 << 21

// Topic is one incarnation of a topic.
type Topic struct {
	Name        string
	Incarnation int32
	// Span is its life, from zero if its creation was not seen.
	Span
	// Count is its partitions, as far as events tell.
	Count int32

	sizes []*Event // its creation and each growth
	logs  map[int32]*Log
}

// Log is one partition of a topic, and what is known of its contents.
type Log struct {
	history.Partition
	Topic      *Topic
	Start, End int64
	// Records are the offsets known to hold a record that any consumer sees, and
	// Hidden those known to hold a marker, an aborted record or nothing.
	Records, Hidden Ranges
	Transactional   bool
	// Growth is when the log's end moved.
	Growth []Mark
	// Leaderless is when it could not be read.
	Leaderless Spans

	slots        []*Slot
	lastElection *Event
	hiddenBefore []int64 // running totals of Hidden
}

// Mark is an offset from a time on.
type Mark struct {
	At     Time
	Offset int64
}

// MarkTime orders marks for [Since] and [Before].
func MarkTime(m Mark) Time { return m.At }

// topic finds an incarnation, or with zero the latest.
func (m *Model) topic(name string, incarnation int32) *Topic {
	if t := m.lastTopic; t != nil && t.Name == name && (incarnation == 0 || incarnation == t.Incarnation) {
		return t
	}
	known := m.topics[name]
	latest := Last(known)
	if latest == nil || incarnation > latest.Incarnation {
		latest = &Topic{Name: name, Incarnation: max(incarnation, 1), Span: Span{0, Never}, logs: map[int32]*Log{}}
		m.topics[name] = append(known, latest)
	}
	m.lastTopic = latest
	for i := len(known) - 1; incarnation != 0 && i >= 0; i-- {
		if known[i].Incarnation == incarnation {
			return known[i]
		}
	}
	return latest
}

func (m *Model) log(p history.Partition, incarnation int32) *Log {
	return m.topic(p.Topic, incarnation).log(p.Index)
}

func (t *Topic) log(index int32) *Log {
	l := t.logs[index]
	if l == nil {
		l = &Log{Partition: history.Partition{Topic: t.Name, Index: index}, Topic: t}
		t.logs[index] = l
	}
	return l
}

func (m *Model) topicEvent(e *Event) {
	change := e.Topic
	t := m.topic(change.Name, change.Incarnation)
	switch change.Kind {
	case history.TopicCreated, history.TopicFound, history.TopicGrown:
		if change.Kind == history.TopicCreated {
			t.From = e.At
		}
		t.Count, t.sizes = min(change.Partitions, maxPartitions), append(t.sizes, e)
	case history.TopicDeleted:
		t.To = e.At
		for _, l := range t.logs {
			for _, slot := range l.slots {
				slot.delete(e)
			}
		}
	case history.LeaderChanged:
		t.log(change.Partition).setLeaderless(change.Leader < 0, e.At)
		t.log(change.Partition).lastElection = e
	case history.LogStartMoved:
		l := t.log(change.Partition)
		l.Start = max(l.Start, change.LogStart)
	}
}

func (l *Log) setLeaderless(leaderless bool, at Time) {
	if leaderless {
		l.Leaderless.Add(Span{at, Never})
	} else {
		endOpen(l.Leaderless, at)
	}
}

// metadataWritten takes the only word that an upstream cluster gives of its leaders.
func (m *Model) metadataWritten(c *call) {
	if !m.Upstream {
		return
	}
	for _, topic := range c.x.Reply.Topics {
		for _, index := range topic.Leaderless {
			m.topic(topic.Name, 0).log(index).Leaderless.Add(Span{c.At, c.Until()})
		}
	}
}

func (m *Model) produceAnswered(c *call) {
	results := c.x.Outcome().Partitions
	for i, sent := range c.x.Request.Partitions {
		place := find(results, i, sent.Partition)
		if place < 0 || results[place].Error != 0 || results[place].Offset < 0 {
			continue
		}
		first := results[place].Offset
		l, records := m.log(sent.Partition, sent.Incarnation), Range{first, first + int64(sent.Records)}
		l.grow(records.To, c.due)
		if txn := c.x.Request.Txn; txn != nil {
			l.Transactional = true
			open := m.transaction(txn)
			open.records = append(open.records, stagedRecords{l, records, txn.Epoch})
		} else {
			l.Records.Add(records)
		}
	}
}

func (l *Log) grow(end int64, at Time) {
	if end > l.End {
		l.End, l.Growth = end, append(l.Growth, Mark{at, end})
	}
}

func (t *Topic) finish() {
	for _, l := range t.logs {
		l.Records = l.Records.Without(l.Hidden)
		var total int64
		for _, hidden := range l.Hidden {
			l.hiddenBefore = append(l.hiddenBefore, total)
			total += hidden.Length()
		}
	}
}

// Born returns when the partition came to be, or zero if it was always there.
func (l *Log) Born() Time {
	if e := l.Creation(); e != nil {
		return e.At
	}
	return 0
}

// Visible counts the offsets in a range that are not known to be hidden.
func (l *Log) Visible(r Range) int64 {
	hiddenBelow := func(offset int64) int64 {
		i := sort.Search(len(l.Hidden), func(i int) bool { return l.Hidden[i].From >= offset }) - 1
		if i < 0 {
			return 0
		}
		return l.hiddenBefore[i] + min(offset, l.Hidden[i].To) - l.Hidden[i].From
	}
	if r.Length() == 0 {
		return 0
	}
	return r.Length() - hiddenBelow(r.To) + hiddenBelow(r.From)
}

// EndAt returns the log's end at a time.
func (l *Log) EndAt(at Time) int64 { return Last(Before(l.Growth, at+1, MarkTime)).Offset }

// Unread returns since when a record has been waiting at or above an offset.
func (l *Log) Unread(offset int64) (since Time, ok bool) {
	offset = max(offset, l.Start)
	if l.Transactional {
		rest := l.Records.after(offset)
		if len(rest) == 0 {
			return 0, false
		}
		offset = max(offset, rest[0].From)
	}
	i := sort.Search(len(l.Growth), func(i int) bool { return l.Growth[i].Offset > offset })
	if i == len(l.Growth) {
		return 0, false
	}
	return l.Growth[i].At, true
}

// LastRecord returns the highest offset in a range that is known to hold a record.
func (l *Log) LastRecord(r Range) (int64, bool) {
	below := l.Records[:sort.Search(len(l.Records), func(i int) bool { return l.Records[i].From >= r.To })]
	last := Last(below).Clip(r)
	return last.To - 1, len(below) > 0 && last.Length() > 0
}

// Creation returns the event by which the partition came to be, or nil.
func (l *Log) Creation() *Event {
	sizes := l.Topic.sizes
	i := sort.Search(len(sizes), func(i int) bool { return sizes[i].Topic.Partitions > l.Index })
	if i == len(sizes) || sizes[i].Topic.Kind == history.TopicFound {
		return nil
	}
	return sizes[i]
}
