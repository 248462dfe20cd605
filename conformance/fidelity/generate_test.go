package fidelity

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/fakebroker/internal/fidelity"
	"pgregory.net/rapid"
)

// A move is a pattern for one or more steps, parted by ";". {x|y} is either
// text, and $ is the acting member.
type move struct {
	weight  int
	pattern string
}

// A cast is some members and the moves that they make.
type cast struct {
	members string
	moves   []move
}

const someOffsets = "{t:0@1|t:1@2|t:2@3 u:0@4|u:1@5|t:0@6 t:9@6}"

var (
	anyMember = []move{
		{2, "commit $ " + someOffsets + " {|||epoch=former|epoch=next|epoch=-1|v=7}"},
		{1, "fetch $ {|t:0,1|t:0,1,2+u:0,1 stable} {|||epoch=former}"},
	}
	classicMember = slices.Concat(anyMember, []move{
		{9, "join $ {||||ack|topics=t|topics=t,u|topics=u ack|protocols=range|protocols=range,sticky}"},
		{6, "sync $ {a>t:0 b>t:1 s>t:2 r>u:0|a>t:0,1,2|s>t:0,1 a>t:2+u:0,1|} {||||||gen=former|protocol=sticky}"},
		{3, "heartbeat $ {||||gen=former|gen=next}"},
		{1, "leave $"},
	})
	modernMember = slices.Concat(anyMember, []move{
		{3, "beat $ epoch=0 assignor=range {||topics=t|topics=t,u|topics=u}"},
		{9, "beat $ {||ack|ack|ack|full|owned=-} {||||||epoch=former}"},
		{2, "beat $ {|ack} topics={t|u|t,u|-}"},
		{1, "beat $ epoch={-1|-1|next}"},
	})
	staticModernMember = append(slices.Clone(modernMember), move{2, "beat $ epoch=-2"}, move{1, "beat $ epoch=-2; beat $ epoch=0 id=$2 assignor=range"})

	// In a group of one protocol, members may also do what would leave the
	// range assignor's order to the chance of generated ids.
	looseClassicMember = append(slices.Clone(classicMember),
		move{2, `join $ id="" {|v=3|v=8|protocols=sticky|type=connect; join $ type=consumer}`},
		move{1, "heartbeat $ instance={null|i1|i2}"}, move{1, "leave $ {v=1|$ a|/i1|b /i2 ghost}"})

	outsider = cast{"admin", []move{
		{3, "describe; inspect"},
		{1, "{list|delete|delete-offsets t:0,1+u:0|leave admin /i1}"},
		{2, "commit admin " + someOffsets},
		{1, "fetch admin stable"},
	}}
	// Members that act by chance seldom finish a round, so sometimes all of them do.
	wholeRound = cast{"all", []move{{14, "join a; join b; join s; join r; {sync b; sync r|sync s|heartbeat a}; sync {a|a|b|s} a>t:0 b>t:1 s>t:2 r>u:0"}}}
	topicAdmin = cast{"admin", []move{{1, "{grow t:4|grow u:3|drop u; create u:2}"}}}
	producer   = cast{"p", []move{
		{2, "txn-commit p " + someOffsets + " {as=a|as=x|as=s|} {|||epoch=former}; {end p|end p abort|commit admin t:0@9; end p|fetch admin stable; end p}"},
	}}
)

func joiningAs(instance string, moves []move) (static []move) {
	for _, m := range moves {
		static = append(static, move{m.weight, strings.Replace(m.pattern, "join $", "join $ instance="+instance, 1)})
	}
	return static
}

// A family is one kind of group: how its members arrive, and who may act then.
type family struct {
	name     string
	arrivals []string // any of these, in any order
	casts    []cast
	pause    string // the steps that follow each third of the moves
}

var (
	classicArrivals = []string{"enter a; sync a a>t:0,1,2", "enter b", "join s instance=i1", "join r instance=i2"}
	classicCasts    = []cast{{"a b", looseClassicMember}, {"s r", looseClassicMember}, outsider, wholeRound, producer}
	modernArrivals  = []string{"beat x epoch=0 assignor=range", "beat y epoch=0 assignor=range topics=t,u", "beat z epoch=0 assignor=range instance=i1"}
	modernCasts     = []cast{{"x y", modernMember}, {"z", staticModernMember}, outsider, topicAdmin, producer}
	mixedArrivals   = slices.Concat(modernArrivals, []string{"enter a; sync a a>t:0,1,2", "join s instance=i1; describe", "join r instance=i2"})
	mixedCasts      = []cast{
		{"a", classicMember}, {"r", joiningAs("i2", classicMember)}, {"x y", modernMember}, {"z", staticModernMember}, outsider, topicAdmin,
		{"s", []move{{2, `join s id="" instance=i1 {|topics=t,u}; describe`}, {3, "{sync|heartbeat|leave} s"}, {2, "beat {x|y|z} epoch=-1"}}},
	}

	families = []family{
		{"classic", classicArrivals, classicCasts, ""},
		{"modern", modernArrivals, modernCasts, ""},
		{"mixed", mixedArrivals, mixedCasts, ""},
		{"mixed", mixedArrivals, mixedCasts, ""},
		{"timed classic", classicArrivals, classicCasts[:4], waiting},
		{"timed mixed", mixedArrivals, mixedCasts, waiting},
	}
)

var alternatives = regexp.MustCompile(`\{[^{}]*\}`)

func expand(t *rapid.T, pattern, member string) []fidelity.Step {
	text := alternatives.ReplaceAllStringFunc(pattern, func(set string) string {
		return pick(t, strings.Split(strings.Trim(set, "{}"), "|"))
	})
	var steps []fidelity.Step
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "$", member), ";") {
		steps = append(steps, fidelity.Step{Text: strings.Join(strings.Fields(line), " ")})
	}
	return steps
}

// pick draws evenly; rapid's own choices favour the first few.
func pick[T any](t *rapid.T, from []T) T {
	n := 0
	for range 10 {
		n *= 2
		if rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return from[n%len(from)]
}

// Every short timeout is 4s and there are three waits of 3s, so a timer, even
// one that another timer sets, ends a second or more from any step.
const (
	shortTimeouts = " {||rebalance=4s|session=4s|rebalance=4s session=4s}"
	shortRevoking = " {|rebalance=4s}"
	waiting       = "wait 3s"
)

func (f family) draw(t *rapid.T) []fidelity.Step {
	var steps []fidelity.Step
	if f.pause != waiting {
		steps = expand(t, "init p", "")
	}
	for _, arrival := range rapid.Permutation(f.arrivals).Draw(t, "arrivals")[pick(t, []int{0, 0, 1, 2}):] {
		first, rest, _ := strings.Cut(arrival, ";")
		switch {
		case f.pause == waiting && strings.HasPrefix(first, "beat"):
			first += shortRevoking
		case f.pause == waiting:
			first += shortTimeouts
		}
		steps = append(steps, expand(t, strings.TrimSuffix(first+";"+rest, ";"), "")...)
	}
	type turn struct{ member, pattern string }
	var turns []turn
	for _, c := range f.casts {
		for member := range strings.FieldsSeq(c.members) {
			for _, m := range c.moves {
				turns = append(turns, slices.Repeat([]turn{{member, m.pattern}}, m.weight)...)
			}
		}
	}
	for range 3 {
		for range 12 {
			next := pick(t, turns)
			if f.pause == waiting && strings.Contains(next.pattern, "epoch=0") {
				next.pattern = "describe; " + next.pattern // for untilStaleTimer
			}
			steps = append(steps, expand(t, next.pattern, next.member)...)
		}
		if f.pause != "" {
			steps = append(steps, expand(t, f.pause+"; describe; inspect", "")...)
		}
	}
	return append(steps, expand(t, "describe; inspect; fetch admin", "")...)
}

var seconds = regexp.MustCompile(`\b\d+s\b`)

// generate returns the sequence that a seed stands for, with its times multiplied by stretch.
func generate(s *fidelity.Suite, seed, stretch int) *fidelity.Case {
	f := families[seed%len(families)]
	if s.Brokers > 1 {
		f.pause = "failover"
	}
	steps := rapid.Custom(f.draw).Example(seed)
	for i := range steps {
		steps[i].Text = seconds.ReplaceAllStringFunc(steps[i].Text, func(text string) string {
			d, _ := time.ParseDuration(text) // the pattern admits nothing else
			return (d * time.Duration(stretch)).String()
		})
	}
	return &fidelity.Case{Name: fmt.Sprint(f.name, " ", seed), Suite: s, Steps: steps}
}

var leaderField = regexp.MustCompile(`<- ok .* leader=(\w+)`)

// untilFreeChoice cuts Kafka's transcript where Kafka may have picked a leader
// by the hash of random ids, since all that follows depends on the pick.
func untilFreeChoice(steps []fidelity.Step) []fidelity.Step {
	const unknown = "?"
	leader, removals := unknown, false
	for i, step := range steps {
		replies := strings.Join(step.Replies, "\n")
		removals = removals || step.Verb() == "leave" || step.Verb() == "wait"
		if step.Verb() == "beat" && strings.HasPrefix(replies, "<- ok") {
			leader = unknown // a downgrade picks anew
		}
		if step.Verb() == "describe" && leader == unknown && strings.Contains(replies, "state=Stable") && len(step.Replies) > 2 {
			return steps[:i+1]
		}
		named := leaderField.FindStringSubmatch(replies)
		if named == nil {
			continue
		}
		alone := strings.Contains(replies, "members=") && !strings.Contains(replies, "],")
		restarted := !removals && strings.ContainsAny(leader[:1], "sr") && leader[0] == named[1][0]
		if named[1] != leader && !alone && !restarted {
			return steps[:i]
		}
		leader, removals = named[1], false
	}
	return steps
}

// untilStaleTimer cuts the transcript before time passes in a group that was
// downgraded and upgraded again, where fakebroker differs on purpose.
func untilStaleTimer(steps []fidelity.Step) []fidelity.Step {
	story := []string{"beat", "describe", "beat", "wait"} // each succeeds only in one kind of group
	for i, step := range steps {
		if step.Verb() == story[0] && (step.Verb() == "wait" || strings.HasPrefix(step.Replies[0], "<- ok")) {
			if story = story[1:]; len(story) == 0 {
				return steps[:i]
			}
		}
	}
	return steps
}
