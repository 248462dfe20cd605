package report_test

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/report"
)

// junit is a file as a CI system reads it.
type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name     string `xml:"name,attr"`
		Children []struct {
			XMLName xml.Name
			Message string `xml:"message,attr"`
			Text    string `xml:",chardata"`
		} `xml:",any"`
	} `xml:"testsuite>testcase"`
}

// readJUnit returns the element that says how each test ended, or "pass", and
// all the text of the tests.
func readJUnit(t *testing.T, write func(io.Writer) error) (ends map[string]string, text string) {
	t.Helper()
	var file junit
	if err := xml.Unmarshal([]byte(written(t, write)), &file); err != nil {
		t.Fatal(err)
	}
	ends, counts := map[string]string{}, map[string]int{}
	for _, test := range file.Cases {
		ends[test.Name] = "pass"
		for _, child := range test.Children {
			if text += child.Message + "\n" + child.Text + "\n"; child.XMLName.Local != "system-out" {
				ends[test.Name] = child.XMLName.Local
			}
		}
		counts[ends[test.Name]]++
	}
	got := []int{file.Tests, file.Failures, file.Errors, file.Skipped}
	if diff := cmp.Diff([]int{len(file.Cases), counts["failure"], counts["error"], counts["skipped"]}, got); diff != "" {
		t.Errorf("totals of tests, failures, errors and skips (-want +got):\n%s", diff)
	}
	return ends, text
}

func TestJUnitTellsTheVerdictsApart(t *testing.T) {
	rewinds := shortStory
	rewinds.rewind = true
	cutOff := shortStory.history()
	cutOff.Incomplete = "the file was cut off"
	for name, c := range map[string]struct {
		history              *history.History
		verdict, check, text string
	}{
		"held":       {shortStory.history(), "pass", "pass", "held"},
		"violated":   {rewinds.history(), "failure", "failure", "client x-0"},
		"empty":      {&history.History{}, "error", "skipped", "inconclusive"},
		"incomplete": {cutOff, "error", "skipped", "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			result := assertions.Run(c.history, assertions.Defaults()...)
			ends, text := readJUnit(t, func(w io.Writer) error { return report.JUnit(w, name, result) })
			if ends["verdict"] != c.verdict || ends["commits-never-rewind"] != c.check {
				t.Errorf("want verdict %s and commits-never-rewind %s, got %v\n%s", c.verdict, c.check, ends, result)
			}
			wantText(t, text, c.text)
		})
	}
}

func TestJUnitOfASuite(t *testing.T) {
	suite := report.Suite{Cases: []report.Case{
		{Name: "a", Status: report.Passed, Output: "not worth keeping"},
		{Name: "b", Status: report.Failed, Why: "brokers restart", Runs: 5, Failures: 2, Output: strings.Repeat("x", report.MaxOutput) + "last words"},
		{Name: "c", Status: report.Skipped, Reason: "needs static membership"},
		{Name: "d", Status: report.ExpectedFailure},
		{Name: "e", Status: report.Inconclusive},
	}}
	ends, text := readJUnit(t, suite.JUnit)
	if diff := cmp.Diff(map[string]string{"a": "pass", "b": "failure", "c": "skipped", "d": "skipped", "e": "error"}, ends); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantText(t, text, "brokers restart", "failed 2 of 5 runs", "[10 earlier bytes left out]", "last words", "needs static membership", "expected-failure")
	if strings.Contains(text, "not worth keeping") {
		t.Error("the output of a case that passed was kept")
	}
}

func TestASuiteThatPlayedNothingIsNoPass(t *testing.T) {
	for _, suite := range []report.Suite{{}, {Cases: []report.Case{{Name: "a", Status: report.Skipped}}}} {
		if ends, _ := readJUnit(t, suite.JUnit); ends["verdict"] != "error" || suite.Verdict() != assertions.Inconclusive {
			t.Errorf("%v is %s, and ends as %v", suite, suite.Verdict(), ends)
		}
		wantText(t, written(t, suite.HTML), "No case was played")
	}
}

func TestACaseWithoutAStatusIsRefused(t *testing.T) {
	suite := report.Suite{Cases: []report.Case{{Name: "forgotten"}}}
	for _, write := range []func(io.Writer) error{suite.HTML, suite.JUnit} {
		if err := write(io.Discard); err == nil || !strings.Contains(err.Error(), "forgotten") {
			t.Errorf("got %v, want an error that names the case", err)
		}
	}
	if suite.Verdict() != assertions.Inconclusive {
		t.Errorf("the suite is %s", suite.Verdict())
	}
}
