package fidelity

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A parkedRequest is a JoinGroup or SyncGroup whose reply has not been read.
type parkedRequest struct {
	member *member
	conn   *Conn
	fresh  bool // sent by the current step
	astray bool // sent to a broker that cannot park it
	reply  kmsg.Response
	err    error
}

// park sends a request whose reply may come with a later step.
func (p *player) park(m *member, a *args, req kmsg.Request) error {
	addr, err := p.route(a, m.group)
	if err != nil {
		return err
	}
	if !p.pickVersion(a, req) {
		p.say(unsupported)
		return nil
	}
	conn, err := p.take(m.name, addr)
	if err != nil {
		return err
	}
	p.parked = append(p.parked, &parkedRequest{member: m, conn: conn, fresh: true, astray: a.has("to")})
	return conn.send(req)
}

// collect adds the replies that the current step released: its own first, then
// the others in the order of their requests.
func (p *player) collect(expected []string) error {
	if len(p.parked) == 0 {
		return nil
	}
	if err := p.settle(); err != nil {
		return err
	}
	var answered, waiting []*parkedRequest
	for _, r := range p.parked {
		if !r.astray && !p.Answered(r.conn, r.expectedIn(expected)) {
			if r.fresh {
				p.say("parked")
			}
			r.fresh = false
			waiting = append(waiting, r)
			continue
		}
		r.reply, r.err = p.finish(r.conn)
		// A leader's reply names the other members, so learn every id first.
		if join, ok := r.reply.(*kmsg.JoinGroupResponse); ok {
			p.learnJoin(r.member, join)
		}
		if r.fresh {
			answered = slices.Insert(answered, 0, r)
		} else {
			answered = append(answered, r)
		}
	}
	p.parked = waiting
	p.sayAnswers(answered)
	return nil
}

func (p *player) sayAnswers(answered []*parkedRequest) {
	var toAnyLeader []string
	for _, r := range answered {
		var text string
		switch reply := r.reply.(type) {
		case *kmsg.JoinGroupResponse:
			text = p.showJoin(reply)
			if roster := p.showRoster(reply); p.free["leader"] && reply.LeaderID == reply.MemberID && roster != "" {
				toAnyLeader = append(toAnyLeader, "leader <- "+roster)
			} else {
				text = words(text, roster)
			}
		case *kmsg.SyncGroupResponse:
			text = p.showSync(r.member, reply)
		default:
			text = showFailure(r.err)
		}
		p.replies = append(p.replies, r.label()+text)
	}
	p.replies = append(p.replies, toAnyLeader...)
}

func (r *parkedRequest) label() string {
	if r.fresh {
		return "<- "
	}
	return r.member.name + " <- "
}

func (r *parkedRequest) expectedIn(replies []string) bool {
	return slices.ContainsFunc(replies, func(reply string) bool {
		return strings.HasPrefix(reply, r.label()) && reply != "<- parked"
	})
}

// disconnect closes the connections on which a member's requests are parked.
func (p *player) disconnect(a *args) error {
	name := a.next()
	p.parked = slices.DeleteFunc(p.parked, func(r *parkedRequest) bool {
		if r.member.name == name {
			r.conn.Close()
		}
		return r.member.name == name
	})
	return nil
}
