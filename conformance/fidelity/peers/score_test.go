package peers

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/fakebroker/internal/fidelity"
	"example.com/fakebroker/internal/fidelity/replay"
	"golang.org/x/sync/errgroup"
)

var (
	scores      = flag.Bool("scores", false, "play every written case on each fake, which takes minutes")
	differences = flag.Bool("differences", false, "with -scores, log where error codes differ")
)

// A score counts cases. A case is judged on its own steps, not on its parent's.
type score struct {
	cases      int
	served     int // every request is of an API and version that the fake serves
	sameCodes  int
	sameFields int
}

var outcome = regexp.MustCompile(`^\w+ <-|\b(ok|parked|unsupported|silence|garbled|hang-up|[A-Z]+(_[A-Z]+)+)\b`)

// codes keeps of a step's replies only who was answered, and with which error codes.
func codes(s fidelity.Step) (found []string) {
	for _, reply := range s.Replies {
		if !strings.HasPrefix(reply, " ") && !strings.HasPrefix(reply, "leader") {
			found = append(found, outcome.FindAllString(reply, -1)...)
		}
	}
	return found
}

// judge forgives, except in the count of same fields, a missing API that a case only looks through.
func judge(want, got []fidelity.Step) score {
	served, sameCodes, judged := true, true, false
	for i, step := range got {
		missing := slices.Contains(step.Replies, "<- unsupported")
		if step.Verb() == "" || missing && slices.Contains([]string{"describe", "inspect", "list"}, step.Verb()) {
			continue
		}
		judged = judged || len(want[i].Replies) > 0
		served = served && !missing
		sameCodes = sameCodes && slices.Equal(codes(want[i]), codes(step))
	}
	return score{1, count(judged && served), count(judged && sameCodes), count(fidelity.Diff(want, got) == "")}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func TestJudge(t *testing.T) {
	transcript := func(joined, described string) []fidelity.Step {
		return []fidelity.Step{{Text: "join a", Replies: []string{joined}}, {Text: "describe", Replies: []string{described}}}
	}
	kafka := transcript("<- ok gen=1", "<- ok state=Stable")
	for _, test := range []struct {
		got  []fidelity.Step
		want score
	}{
		{kafka, score{1, 1, 1, 1}},
		{transcript("<- ok gen=2", "<- ok state=Empty"), score{1, 1, 1, 0}},
		{transcript("<- ok gen=1", "<- unsupported"), score{1, 1, 1, 0}},
		{transcript("<- UNKNOWN_MEMBER_ID", "<- ok state=Stable"), score{1, 1, 0, 0}},
		{transcript("<- parked", "<- ok state=Stable"), score{1, 1, 0, 0}},
		{transcript("<- unsupported", "<- ok state=Stable"), score{1, 0, 0, 0}},
	} {
		if got := judge(kafka, test.got); got != test.want {
			t.Errorf("judge(%v) = %v, want %v", test.got, got, test.want)
		}
	}
}

// TestScores prints the table in docs/fidelity.md.
func TestScores(t *testing.T) {
	if !*scores {
		t.Skip("needs -scores")
	}
	mock := buildMock(t)
	for _, fake := range []struct {
		name string
		play playFunc
	}{
		{"fakebroker", func(t *testing.T, c *fidelity.Case) ([]fidelity.Step, error) { return replay.Play(t, c), nil }},
		{"kfake", playKfake},
		{"librdkafka", func(t *testing.T, c *fidelity.Case) ([]fidelity.Step, error) { return playMock(t, mock, c) }},
	} {
		t.Run(fake.name, func(t *testing.T) {
			s := playAll(t, fake.play)
			fmt.Printf("%s: of %d cases, %d served, %d with the same codes, %d with the same fields\n", fake.name, s.cases, s.served, s.sameCodes, s.sameFields)
		})
	}
}

type playFunc func(*testing.T, *fidelity.Case) ([]fidelity.Step, error)

func playAll(t *testing.T, play playFunc) (total score) {
	suites, err := fidelity.Suites()
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var g errgroup.Group
	g.SetLimit(24)
	for _, s := range slices.DeleteFunc(suites, (*fidelity.Suite).Generated) {
		for _, c := range s.Cases {
			g.Go(func() error {
				t.Run(s.Name+"/"+c.Name, func(t *testing.T) {
					one := playOne(t, play, c)
					mu.Lock()
					defer mu.Unlock()
					total = score{total.cases + 1, total.served + one.served, total.sameCodes + one.sameCodes, total.sameFields + one.sameFields}
				})
				return nil
			})
		}
	}
	_ = g.Wait() // the subtests report failures
	return total
}

func playOne(t *testing.T, play playFunc, c *fidelity.Case) score {
	got, err := play(t, c)
	if err != nil {
		t.Logf("the fake broke off: %v", err)
		return score{cases: 1, served: 1}
	}
	one := judge(c.Steps, got[len(got)-len(c.Steps):])
	if *differences && one.sameCodes < one.served {
		t.Log("\n" + fidelity.Diff(c.Script(), got))
	}
	return one
}
