package examples

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

func TestIdleConsumers(t *testing.T) {
	t.Parallel()
	each(t, "idle-consumers.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "idle members", len(o.Idle), 4)
		o.says("4 members: ")
	})
}

// triggered requires a step to set off a round, and returns how soon it did.
func (o *outcome) triggered(step string, trigger history.Cause) time.Duration {
	rounds := o.roundsSince(step)
	i := slices.IndexFunc(rounds, func(r assertions.Round) bool { return r.Trigger != history.CauseMetadata })
	if i < 0 {
		o.Fatalf("%q set off no round", step)
	}
	equal(o, "the trigger after "+step, rounds[i].Trigger, trigger)
	o.says(string(trigger))
	return rounds[i].From - o.began(step)
}

func TestTriggers(t *testing.T) {
	t.Parallel()
	each(t, "triggers-members.yaml", protocols, func(e *example) {
		o := e.play()
		o.triggered("start crashes", history.CauseJoined)
		o.prompt("noticing the leave", o.triggered("stop", history.CauseLeft), 100*time.Millisecond)
		o.prompt("noticing the crash", o.triggered("crash", history.CauseSessionTimeout), 2*time.Second+time.Millisecond)
		// The session runs from the last heartbeat, which is a little before the crash.
		silent := o.roundsSince("crash")[0].From - o.lastHeartbeat("crashes", o.began("crash"))
		o.expect(silent.Round(time.Millisecond) >= 2*time.Second, "the crash was acted on after %s of silence, within the session timeout", silent)
	})
	each(t, "triggers-topics.yaml", protocols, func(e *example) {
		o := e.play()
		o.triggered("resubscribe", history.CauseSubscription)
		if e.Defaults.Protocol == scenario.KIP848 {
			o.triggered("inject new-topic", history.CauseRegexResolved) // The broker matches the pattern.
		} else {
			o.triggered("inject new-topic", history.CauseSubscription)
		}
		o.triggered("inject more-partitions", history.CauseTopicChanged)
	})
}

// lastHeartbeat returns when a client's last answered heartbeat before a time arrived.
func (o *outcome) lastHeartbeat(client string, before time.Duration) (at time.Duration) {
	for _, e := range o.History.Events {
		x := e.Exchange
		if e.Client == client && e.At < before && x != nil && x.Reply != nil && (x.API == history.APIHeartbeat || x.API == history.APIConsumerGroupHeartbeat) {
			at = max(at, e.At)
		}
	}
	return at
}

func TestThirdMember(t *testing.T) {
	t.Parallel()
	each(t, "third-member.yaml", protocols, func(e *example) {
		o := e.play()
		joined, moved := o.began("start c"), 0
		for _, p := range o.timeline().Partitions {
			stayed := ownerAt(p, joined) == p.Owners[len(p.Owners)-1].Client
			if !stayed {
				moved++
			}
			// An eager group takes every partition away, even to hand it back.
			interrupted := p.Owners[len(p.Owners)-1].From > joined
			equal(e, "was "+p.String()+" taken away", interrupted, !stayed || e.Defaults.Protocol == scenario.Eager)
			if !interrupted {
				o.prompt("the pause of "+p.String(), longestPause(p, joined, o.Checks.Figures.Duration), 0)
			}
		}
		if e.Defaults.Protocol != scenario.Eager {
			equal(e, "partitions moved", moved, 1)
		}
	})
}

func TestRollingRestart(t *testing.T) {
	t.Parallel()
	each(t, "rolling-restart.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "partitions", len(o.Partitions), 8)
		equal(e, "lag", o.Records.Lag, 0)
	})
	each(t, "restart-dynamic.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "rounds set off by a leave", o.ByTrigger[history.CauseLeft], 3)
	})
	each(t, "restart-static.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "members replaced", len(o.coordinator(history.MemberReplaced)), 3)
		for _, p := range o.timeline().Partitions {
			equal(e, "the owner of "+p.String(), p.Owners[len(p.Owners)-1].Client, ownerAt(p, o.began("restart")))
		}
		rounds := len(o.roundsSince("restart"))
		if e.Defaults.Protocol == scenario.Cooperative {
			// A restarted franz-go leader works out a plan of its own, and rejoins if the stored one differs.
			for _, event := range o.History.Events {
				if x := event.Exchange; x != nil && x.Request.Join != nil && strings.Contains(x.Request.Join.Reason, "instance group leader restarted") {
					rounds--
				}
			}
		}
		equal(e, "rounds that no client asked for", rounds, 0)
	})
	each(t, "restart-twin.yaml", protocols, func(e *example) {
		o := e.play()
		loser, code := "first", "FENCED_INSTANCE_ID"
		if e.Defaults.Protocol == scenario.KIP848 {
			loser, code = "second", "UNRELEASED_INSTANCE_ID"
		}
		if len(o.Exits) != 1 || o.Exits[0].Client != loser {
			e.Fatalf("exits: got %v, want only that of %s", o.Exits, loser)
		}
		o.says(loser + " got " + code)
	})
}

func TestRebalanceStorm(t *testing.T) {
	t.Parallel()
	for file, cause := range map[string]string{
		"storm-slow-polls.yaml":          "by slow, mostly as poll-timeout",
		"storm-flapping-heartbeats.yaml": "by flapping, mostly as session-timeout",
		"storm-restarts.yaml":            "by unhealthy, mostly as member-left",
	} {
		each(t, file, protocols, func(e *example) { e.play().says("hazard rebalance-rate", cause) })
	}
}

func TestSlowPoll(t *testing.T) {
	t.Parallel()
	each(t, "slow-poll.yaml", protocols, func(e *example) {
		o := e.play()
		o.says("poll timer (max.poll.interval.ms)", "Handle fewer records per poll")
		// To the coordinator it is a leave: no timer of its own fired.
		equal(e, "why the member went", o.coordinator(history.MemberRemoved)[0].Coordinator.Cause, history.CauseLeft)
	})
	each(t, "slow-poll-mended.yaml", protocols, func(e *example) {
		equal(e, "members removed", len(e.play().coordinator(history.MemberRemoved)), 0)
	})
}

// KIP-848 has no initial delay.
func TestInitialDelay(t *testing.T) {
	t.Parallel()
	each(t, "initial-delay.yaml", classic, func(e *example) { equal(e, "rounds", e.play().Rounds, 1) })
	each(t, "initial-delay-zero.yaml", classic, func(e *example) {
		o := e.play()
		o.expect(o.Rounds > 1, "%d rounds, want several", o.Rounds)
	})
}
