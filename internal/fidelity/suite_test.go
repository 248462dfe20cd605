package fidelity

import (
	"strings"
	"testing"
)

func TestCaseFilesSurviveRewriting(t *testing.T) {
	suites, err := Suites()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range suites {
		text, err := caseFiles.ReadFile("cases/" + s.Name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		if len(s.Cases) == 0 || s.String() != strings.ReplaceAll(string(text), "\r\n", "\n") {
			t.Errorf("%s has no cases, or recording would change more than its replies", s.Name)
		}
	}
}

func TestParseNamesTheBadLine(t *testing.T) {
	for text, want := range map[string]string{
		"join a":             `line 1: expected brokers, set, topics or a case, found "join"`,
		"brokers many":       `line 1: strconv.Atoi`,
		"=== a\n  <- ok":     `line 2: reply "<- ok" follows no step`,
		"=== a\n\n=== a":     `line 3: two cases are named "a"`,
		"=== a < b\n\n=== b": `line 1: no earlier case is named "b"`,
	} {
		if _, err := Parse("suite", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %s", text, err, want)
		}
	}
}

func TestAMisspeltStepIsAnError(t *testing.T) {
	a := parseArgs("join a sesion=1s rebalance=soon extra")
	a.next()
	a.millis("session", 0)
	a.millis("rebalance", 0)
	err := a.finish()
	for _, want := range []string{`unknown option "sesion"`, `invalid duration "soon"`, `unexpected words ["extra"]`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
