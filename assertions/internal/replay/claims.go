package replay

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/consumerproto"
)

// This file follows the client: what its requests give up, and its replies tell it.

func (m *Model) joinReceived(c *call) {
	g, join, consumer := c.party.group, c.x.Request.Join, c.consumer
	if join == nil {
		return
	}
	offer := chosen(join, "")
	g.Opaque = g.Opaque || accepted(c.x) != nil && (offer.Opaque || join.ProtocolType != consumerproto.ProtocolType)
	g.seen.session, g.seen.classic = max(g.seen.session, join.SessionTimeout), true
	if consumer == nil {
		return
	}
	// A cooperative client that lost its member id still says what it believes it owns.
	g.resolve(ownedIn(join)...)
	consumer.release(c, func(claim *Claim) bool {
		if consumer.style == Classic && c.x.Request.Member == consumer.member {
			return !claim.Slot.marked() && claim.Withdrawn != nil
		}
		return consumer.style == Eager || !claim.Slot.marked()
	})
	consumer.rejoin(c, join.RebalanceTimeout)
	consumer.subscribe(m.subscription(offer.Topics, ""), c.At)
}

func (m *Model) joinWritten(c *call) {
	if reply := c.hears(); reply != nil {
		c.consumer.style = styleOf(reply.Protocol, c.client.Promises(c.At))
		c.consumer.issue(reply.Member, reply.Generation, c)
		g := c.party.group
		g.seen.twoRounds = g.seen.twoRounds || c.consumer.style != Eager
	}
}

func (m *Model) syncWritten(c *call) {
	if reply := c.hears(); reply != nil {
		c.consumer.issue(c.x.Request.Member, c.x.Request.Generation, c)
		c.consumer.assign(reply.Assigned, c)
		c.consumer.succeed(c.Event)
	}
}

func (m *Model) heartbeatReceived(c *call) {
	if consumer := c.consumer; consumer != nil {
		consumer.lastBeat = max(consumer.lastBeat, LastReceived(c.Event))
	}
}

func (m *Model) heartbeatWritten(c *call) {
	consumer, request := c.consumer, &c.x.Request
	if consumer == nil || consumer.joining || request.Member != consumer.member || request.Generation != consumer.generation {
		return
	}
	if c.hears() == nil && !c.x.Reply.Error.Is(kerr.RebalanceInProgress) {
		consumer.refuse(c)
		return
	}
	seen := &consumer.Group.seen
	if last := consumer.lastOK; last != nil {
		seen.heartbeatGap = max(seen.heartbeatGap, c.At-last.Until())
	}
	if run := c.x.Run; run != nil {
		seen.heartbeatGap = max(seen.heartbeatGap, run.MaxGap)
	}
	consumer.succeed(c.Event)
}

// IsLatePoll reads the reason that a client gives for leaving.
func IsLatePoll(reason string) bool { return strings.Contains(strings.ToLower(reason), "poll") }

func (m *Model) leaveReceived(c *call) {
	for _, leaver := range c.x.Request.Leaving {
		if consumer := c.consumer; consumer != nil && (leaver.ID == consumer.member || len(c.x.Request.Leaving) == 1 && consumer.joining) {
			consumer.leave(c, leaver.Reason)
			return
		}
	}
}

func (m *Model) beatReceived(c *call) {
	consumer, request := c.consumer, &c.x.Request
	seen := &c.party.group.seen
	seen.serverSide = true
	seen.regex = seen.regex || request.Join != nil && request.Join.Regex != nil && *request.Join.Regex != ""
	if consumer == nil {
		return
	}
	m.heartbeatReceived(c)
	subscription := Last(consumer.subscribed).to
	switch {
	case request.Generation < 0:
		consumer.leave(c, "")
		return
	case request.Generation == 0 && request.Join != nil:
		consumer.release(c, everything)
		consumer.rejoin(c, request.Join.RebalanceTimeout)
		subscription = nil
	case request.Owned != nil && len(consumer.claims) > 0:
		c.party.group.resolve(request.Owned)
		consumer.release(c, func(claim *Claim) bool { return claim.Withdrawn != nil && !claim.Slot.marked() })
	}
	if request.Join != nil {
		consumer.subscribe(m.amend(subscription, request.Join), c.At)
	}
}

func (m *Model) beatWritten(c *call) {
	consumer, request := c.consumer, &c.x.Request
	if consumer == nil || request.Generation < 0 {
		return
	}
	reply := c.hears()
	if reply == nil {
		if !consumer.joining && request.Member == consumer.member && request.Generation == consumer.generation {
			consumer.refuse(c)
		}
		return
	}
	consumer.style = ServerSide
	consumer.issue(memberOf(c.x), reply.Generation, c)
	consumer.assign(reply.Assigned, c)
	consumer.succeed(c.Event)
}

// refuse notes a heartbeat's fencing error, if the client must have read it.
func (c *Consumer) refuse(by *call) {
	inUse := c.Group.model.Conn(by.Event).Used.To > by.due
	if isFencing(by.x.Reply.Error) && inUse && by.due < by.life.To {
		c.notify(HeartbeatRefused, by.due, by.Event)
	}
}

func (c *Consumer) notify(kind NoticeKind, at Time, evidence ...*Event) {
	if last := Last(c.Notices); last == nil || last.To != Never || last.Kind < kind {
		c.endNotice(at)
		c.Notices = append(c.Notices, &Notice{Span{at, Never}, kind, evidence})
	}
}

func (c *Consumer) endNotice(at Time) {
	if last := Last(c.Notices); last != nil && last.To == Never {
		last.To = at
	}
}

func (c *Consumer) succeed(e *Event) {
	c.noteSilence(e.At)
	c.endNotice(e.At)
	if c.lastOK == nil || e.Until() > c.lastOK.Until() {
		c.lastOK = e
	}
}

// noteSilence records a time with no successful heartbeat, for a client that fences itself.
func (c *Consumer) noteSilence(until Time) {
	if c.lastOK == nil || until-c.lastOK.Until() <= history.PauseFloor || !c.Client.Promises(until).FencesItself {
		return
	}
	c.endNotice(until)
	c.Notices = append(c.Notices, &Notice{Span{c.lastOK.Until(), until}, SessionLapsed, []*Event{c.lastOK}})
}

// commitWritten counts commits refused in a row, with no heartbeat or join between.
// KIP-848 leaves it to the heartbeat to tell a member that it is out.
func (m *Model) commitWritten(c *call) {
	const enough = 3
	consumer, results := c.consumer, c.x.Reply.Partitions
	if consumer == nil || consumer.joining || !c.commit.Current || len(results) == 0 {
		return
	}
	if len(consumer.refusals) > 0 && consumer.lastBeat > consumer.refusals[0].At {
		consumer.refusals = nil
	}
	switch {
	case results[0].Error == 0:
		consumer.refusals = nil
		consumer.endNotice(c.due)
	case isFencing(results[0].Error):
		consumer.fenced = true
		if consumer.refusals = append(consumer.refusals, c.Event); len(consumer.refusals) == enough && consumer.style != ServerSide && consumer.lastBeat < consumer.refusals[0].At {
			consumer.notify(CommitsRefused, c.due, consumer.refusals...)
		}
	}
}
