package replay_test

import (
	"strings"
	"testing"

	"example.com/fakebroker/internal/fidelity"
	"example.com/fakebroker/internal/fidelity/replay"
)

func TestFakebrokerGivesKafkasReplies(t *testing.T) {
	suites, err := fidelity.Suites()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range suites {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			for _, c := range s.Cases {
				t.Run(c.Name, func(t *testing.T) { replay.Check(t, c) })
			}
		})
	}
}

func TestAWrongTranscriptIsNoticed(t *testing.T) {
	const head = "set group.initial.rebalance.delay.ms=0\n=== case\n"
	const joined = "enter a\n  <- ok id=a gen=1 type=consumer protocol=range leader=a members=a[t]\n"
	for name, test := range map[string]struct{ steps, want string }{
		"a wrong code":             {"heartbeat a\n  <- ok", "got:  <- UNKNOWN_MEMBER_ID"},
		"a wrong field":            {strings.Replace(joined, "gen=1", "gen=2", 1), "got:  <- ok id=a gen=1"},
		"a step never recorded":    {"describe", "got:  <- GROUP_ID_NOT_FOUND"},
		"a reply that comes early": {"enter a\n  <- parked", "got:  <- ok"},
		"a reply that never comes": {joined + "enter b\n  <- parked\nwait 1s\n  b <- ok", "want: b <- ok"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := fidelity.Parse(name, head+test.steps)
			if err != nil {
				t.Fatal(err)
			}
			c := s.Cases[0]
			if diff := fidelity.Diff(c.Steps, replay.Play(t, c)); !strings.Contains(diff, test.want) {
				t.Errorf("the difference lacks %q:\n%s", test.want, diff)
			}
		})
	}
}
