package scenario

import (
	"fmt"
	"slices"
	"strings"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// Coverage is what some runs reached, and so what their passing means. Each
// number counts runs. The zero value is ready for [Coverage.Add].
type Coverage struct {
	Runs int
	// Transitions are the coordinator's, such as "member-removed: session-timeout"
	// and "classic group: Stable > PreparingRebalance".
	Transitions map[string]int
	// Errors are those that clients were sent, such as "Heartbeat: REBALANCE_IN_PROGRESS".
	Errors map[string]int
	// Faults are the effects that fired. One that was injected and never fired has 0.
	Faults map[string]int
	// Checks are those that had something to judge. One that never had has 0.
	Checks map[string]int
}

// usualTransitions are those whose absence is worth pointing out.
var usualTransitions = []string{
	transition(history.RebalanceStarted, history.CauseJoined), transition(history.MemberRemoved, history.CauseLeft),
	transition(history.MemberRemoved, history.CauseSessionTimeout), transition(history.MemberRemoved, history.CauseRebalanceTimeout),
	transition(history.MemberReplaced, ""), transition(history.GroupLoaded, ""),
}

func transition(kind history.CoordinatorKind, cause history.Cause) string {
	if cause == "" || kind == history.MemberReplaced || kind == history.GroupLoaded {
		return string(kind)
	}
	return string(kind) + ": " + string(cause)
}

// Add counts one run.
func (c *Coverage) Add(result *Result) {
	if result.History == nil {
		return
	}
	one := Coverage{Transitions: map[string]int{}, Errors: map[string]int{}, Faults: map[string]int{}, Checks: map[string]int{}}
	for _, name := range usualTransitions {
		one.Transitions[name] = 0
	}
	states := map[string]string{}
	for _, e := range result.History.Events {
		one.see(e, states)
	}
	for _, outcome := range result.Checks.Outcomes {
		one.Checks[outcome.Check] = outcome.Cases + outcome.Failed
	}
	c.Runs++
	addRun(&c.Transitions, one.Transitions)
	addRun(&c.Errors, one.Errors)
	addRun(&c.Faults, one.Faults)
	addRun(&c.Checks, one.Checks)
}

func addRun(total *map[string]int, one map[string]int) {
	if *total == nil {
		*total = map[string]int{}
	}
	for key, times := range one {
		(*total)[key] += min(times, 1)
	}
}

func (c *Coverage) see(e *history.Event, states map[string]string) {
	switch {
	case e.Coordinator != nil && e.Coordinator.Kind == history.StateChanged:
		if before := states[e.Group]; before != "" {
			c.Transitions[e.Coordinator.Type+" group: "+before+" > "+e.Coordinator.State]++
		}
		states[e.Group] = e.Coordinator.State
	case e.Coordinator != nil:
		c.Transitions[transition(e.Coordinator.Kind, e.Coordinator.Cause)]++
	case e.Fault != nil && e.Fault.Effect != "":
		c.Faults[e.Fault.Effect] += map[history.FaultKind]int{history.FaultHit: 1, history.FaultMissed: -1}[e.Fault.Kind]
	case e.Exchange != nil && !e.Exchange.Tester && e.Exchange.Written != 0 && e.Exchange.Reply != nil:
		count := func(code history.ErrorCode) {
			if code != 0 {
				c.Errors[e.Exchange.API.String()+": "+code.String()]++
			}
		}
		count(e.Exchange.Reply.Error)
		for _, partition := range e.Exchange.Reply.Partitions {
			count(partition.Error)
		}
	}
}

// Missed lists the checks that judged nothing, the faults that never fired and
// the usual transitions that never happened.
func (c *Coverage) Missed() []string {
	var missed []string
	for _, counts := range []map[string]int{c.Checks, c.Faults, c.Transitions} {
		missed = append(missed, slices.DeleteFunc(sortedKeys(counts), func(key string) bool { return counts[key] > 0 })...)
	}
	return slices.DeleteFunc(missed, func(key string) bool { return key == assertions.FaultsFired().Name })
}

// String returns each thing reached, with its number of runs, and then those missed.
func (c *Coverage) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "coverage of %d runs", c.Runs)
	for i, counts := range []map[string]int{c.Checks, c.Faults, c.Transitions, c.Errors} {
		b.WriteString("\n" + []string{"checks", "faults", "transitions", "errors"}[i])
		for _, key := range sortedKeys(counts) {
			if counts[key] > 0 {
				fmt.Fprintf(&b, "\n%6d  %s", counts[key], key)
			}
		}
	}
	if missed := c.Missed(); len(missed) > 0 {
		b.WriteString("\nnever reached\n        " + strings.Join(missed, "\n        "))
	}
	return b.String()
}
