package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/printable"
)

// JUnit writes the result as a JUnit XML suite called name, with a test for
// each check and one, "verdict", for the run. A violation is a failure, and a
// check with nothing to judge is skipped. An inconclusive run makes "verdict" an
// error, so that it never reads as a pass.
func JUnit(w io.Writer, name string, result *assertions.Result) error {
	h := result.History()
	verdict := junitCase{Name: "verdict", Time: seconds(h.End), Output: junitText(result.String())}
	switch result.Verdict {
	case assertions.Held:
	case assertions.Violated:
		verdict.Failure = &junitProblem{Type: "violated", Message: junitText(headline(result))}
	default:
		verdict.Error = &junitProblem{Type: "inconclusive", Message: junitText("inconclusive: " + headline(result))}
	}
	cases := []junitCase{verdict}
	for _, outcome := range result.Outcomes {
		cases = append(cases, checkCase(outcome))
	}
	return writeJUnit(w, name, h.End, cases)
}

func checkCase(outcome assertions.Outcome) junitCase {
	test := junitCase{Name: junitText(outcome.Check), Time: seconds(0)}
	switch outcome.Verdict {
	case assertions.Held:
	case assertions.Violated:
		test.Failure = &junitProblem{Type: "violated"}
		for _, violation := range outcome.Violations {
			test.Failure.Message = cmp.Or(test.Failure.Message, junitText(violation.Summary))
			test.Failure.Details += printable.Lines(violation.String()) + "\n"
		}
	default:
		test.Skipped = &junitProblem{Message: junitText("inconclusive: " + outcome.Reason)}
	}
	return test
}

// JUnit writes the suite as JUnit XML, with a test for each case. An
// inconclusive case is an error, and so is a suite in which none was played. An
// expected failure is skipped.
func (s Suite) JUnit(w io.Writer) error {
	cases, err := s.shownCases()
	if err != nil {
		return err
	}
	var tests []junitCase
	for _, c := range cases {
		tests = append(tests, suiteCase(c))
	}
	if !s.played() {
		problem := &junitProblem{Type: "inconclusive", Message: "inconclusive: no case was played"}
		tests = append(tests, junitCase{Name: "verdict", Time: seconds(0), Error: problem})
	}
	return writeJUnit(w, s.Name, s.Duration, tests)
}

func suiteCase(c Case) junitCase {
	test := junitCase{Name: junitText(c.Name), Time: seconds(c.Duration), Output: junitText(c.Output)}
	details := []string{c.Why, frequency(c), c.Rerun}
	if c.Result != nil {
		details = append(details, c.Result.String())
	}
	problem := &junitProblem{
		Message: junitText(joinPresent(": ", string(c.Status), c.Reason)),
		Details: printable.Lines(joinPresent("\n\n", details...)),
	}
	switch c.Status {
	case Failed:
		problem.Type, test.Failure = "violated", problem
	case Inconclusive:
		problem.Type, test.Error = "inconclusive", problem
	case Skipped, ExpectedFailure:
		test.Skipped = problem
	}
	return test
}

func writeJUnit(w io.Writer, name string, took time.Duration, cases []junitCase) error {
	totals := junitTotals{Name: junitText(cmp.Or(name, "fakebroker")), Tests: len(cases), Time: seconds(took)}
	for i, test := range cases {
		cases[i].Class = totals.Name
		switch {
		case test.Failure != nil:
			totals.Failures++
		case test.Error != nil:
			totals.Errors++
		case test.Skipped != nil:
			totals.Skipped++
		}
	}
	text, err := xml.MarshalIndent(junitFile{junitTotals: totals, Suite: junitSuite{totals, cases}}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitTotals struct {
	Name     junitText `xml:"name,attr"`
	Tests    int       `xml:"tests,attr"`
	Failures int       `xml:"failures,attr"`
	Errors   int       `xml:"errors,attr"`
	Skipped  int       `xml:"skipped,attr"`
	Time     string    `xml:"time,attr"`
}

type junitCase struct {
	Name    junitText     `xml:"name,attr"`
	Class   junitText     `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  junitText     `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string    `xml:"type,attr,omitempty"`
	Message junitText `xml:"message,attr"`
	Details string    `xml:",chardata"`
}

// junitText spells out the characters that XML cannot hold.
type junitText string

func (t junitText) MarshalText() ([]byte, error) { return []byte(printable.Lines(string(t))), nil }

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
