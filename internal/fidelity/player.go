package fidelity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrLate means that the machine was too busy to keep a case's timetable, so
// its replies say nothing about the cluster's timers.
var ErrLate = errors.New("the case fell behind its timetable")

var verbs = map[string]func(*player, *args) error{
	"join":           (*player).join,
	"enter":          (*player).enter,
	"sync":           (*player).sync,
	"heartbeat":      (*player).heartbeat,
	"leave":          (*player).leave,
	"beat":           (*player).beat,
	"commit":         (*player).commit,
	"fetch":          (*player).fetch,
	"delete-offsets": (*player).deleteOffsets,
	"init":           (*player).initProducer,
	"add-offsets":    (*player).addOffsets,
	"txn-commit":     (*player).txnCommit,
	"end":            (*player).endTxn,
	"describe":       (*player).describeClassic,
	"inspect":        (*player).describeConsumer,
	"list":           (*player).listGroups,
	"delete":         (*player).deleteGroups,
	"find":           (*player).find,
	"versions":       (*player).listVersions,
	"configure":      (*player).configure,
	"configs":        (*player).describeConfigs,
	"create":         (*player).createTopic,
	"grow":           (*player).growTopic,
	"drop":           (*player).dropTopic,
	"wait":           (*player).wait,
	"failover":       (*player).failover,
	"disconnect":     (*player).disconnect,
	"any":            (*player).allow,
}

// A player holds what the clients of one case have learned so far.
type player struct {
	*network
	*names
	members   map[string]*member
	producers map[string]*producer
	free      map[string]bool // Kafka's arbitrary choices that the case leaves open

	parked  []*parkedRequest
	replies []string  // of the current step
	due     time.Time // when the current step should run; zero until a timer can have started
}

// Play runs the case and its ancestors, and returns c.Script() with the
// target's replies in place of the recorded ones.
func Play(c *Case, target Target) ([]Step, error) {
	p := &player{
		network:   newNetwork(target),
		names:     newNames(target.Prefix),
		members:   map[string]*member{},
		producers: map[string]*producer{},
		free:      map[string]bool{},
	}
	defer p.close()
	if err := p.setUp(c.Suite); err != nil {
		return nil, err
	}
	script := c.Script()
	timed := target.MaxLag > 0 && c.Waits()
	played := make([]Step, len(script))
	for i, step := range script {
		if err := p.play(step); err != nil {
			return nil, fmt.Errorf("step %q: %w", step.Text, err)
		}
		if timed && !p.due.IsZero() && time.Since(p.due) > target.MaxLag {
			return nil, ErrLate
		}
		played[i] = Step{step.Text, p.replies}
	}
	return played, nil
}

func (p *player) setUp(s *Suite) error {
	if err := p.connect(); err != nil {
		return err
	}
	for _, topic := range s.Topics {
		if err := p.play(Step{Text: "create " + topic}); err != nil {
			return fmt.Errorf("create topic %s: %w", topic, err)
		}
	}
	return nil
}

func (p *player) play(step Step) error {
	p.replies = nil
	if step.Verb() == "" {
		return nil
	}
	verb, ok := verbs[step.Verb()]
	if !ok {
		return errors.New("unknown verb")
	}
	if !slices.Contains([]string{"create", "configure", "any"}, step.Verb()) && p.due.IsZero() {
		p.due = time.Now()
	}
	// Kafka's reads see some changes only after the coordinator's next write.
	if slices.Contains([]string{"describe", "inspect", "list", "fetch"}, step.Verb()) {
		if err := p.settle(); err != nil {
			return err
		}
	}
	a := parseArgs(step.Text)
	if err := errors.Join(verb(p, a), a.finish()); err != nil {
		return err
	}
	return p.collect(step.Replies)
}

func (p *player) settle() error {
	if p.Settle == nil {
		return nil
	}
	return p.Settle()
}

// say adds the reply to the current step's own request.
func (p *player) say(parts ...string) {
	p.replies = append(p.replies, words("<-", words(parts...)))
}

// wait keeps to a timetable, so that the time spent on earlier steps does not add up.
func (p *player) wait(a *args) error {
	d, err := time.ParseDuration(a.next())
	p.due = p.due.Add(d)
	time.Sleep(time.Until(p.due))
	return err
}

func (p *player) failover(a *args) error {
	if p.Failover == nil {
		p.say(unsupported)
		return nil
	}
	err := p.Failover(p.qualify(a.text("group", mainGroup)))
	p.forgetCoordinators()
	p.due = time.Now() // the new coordinator starts every timer afresh
	return err
}

func (p *player) allow(a *args) error {
	choice := a.next()
	if !slices.Contains([]string{"leader", "protocol", "layout"}, choice) {
		return fmt.Errorf("%q is not leader, protocol or layout", choice)
	}
	p.free[choice] = true
	return nil
}

// words joins the parts that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), " ")
}
