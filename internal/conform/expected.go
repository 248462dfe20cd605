package conform

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/report"
)

// Expected lists the cases that are known to fail.
type Expected []expectation

// expectation excuses the cases that match a pattern: for violating one check
// or, if it names none, for any failure.
type expectation struct{ pattern, check, why string }

// ReadExpected reads a file with a case's name, or a pattern, on each line, then
// perhaps a check, and after # the reason. A name that matches nothing is an error.
func ReadExpected(file string, cases []Case) (Expected, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("read expected failures: %w", err)
	}
	defer f.Close()
	var all Expected
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	for n := 1; lines.Scan(); n++ {
		text, why, _ := strings.Cut(lines.Text(), "#")
		words := append(strings.Fields(text), "")
		if words[0] == "" {
			continue
		}
		x := expectation{words[0], strings.ToLower(strings.Join(words[1:], "")), strings.TrimSpace(why)}
		if err := x.validate(cases); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, n, err)
		}
		all = append(all, x)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	return all, nil
}

func (x expectation) validate(cases []Case) error {
	if x.check != "" {
		if checks, err := assertions.Named(x.check); err != nil {
			return err
		} else if len(checks) > 1 {
			return fmt.Errorf("%s is several checks; name one", x.check)
		}
	}
	if family, _, _ := strings.Cut(x.pattern, "/"); family == sweepFamily || family == randomFamily {
		return nil
	}
	return known(x.pattern, cases)
}

// allow lets a case go on past the violations that are expected of it, so that
// one known bug does not hide the next.
func (e Expected) allow(c Case) Case {
	for _, x := range e {
		if x.check != "" && matches(x.pattern, c.Name) {
			c.excused = append(c.excused, x.check)
		}
	}
	c.Expect.MayViolate = slices.Concat(c.Expect.MayViolate, c.excused)
	return c
}

func (e Expected) excuse(row report.Case) report.Case {
	for _, x := range e {
		if matches(x.pattern, row.Name) && (x.check == "" && row.Status == report.Failed || row.Status == report.ExpectedFailure && row.Reason == x.check) {
			row.Status, row.Reason = report.ExpectedFailure, cmp.Or(x.why, row.Reason)
			break
		}
	}
	return row
}

// outdated notes the lines under which cases were played and all passed. They
// fail nothing, since a race may show only now and then.
func (e Expected) outdated(rows []report.Case) (notes []string) {
	for _, x := range e {
		played := slices.DeleteFunc(slices.Clone(rows), func(row report.Case) bool { return row.Status == report.Skipped || !matches(x.pattern, row.Name) })
		if x.check == "" && len(played) > 0 && !slices.ContainsFunc(played, func(row report.Case) bool { return row.Status != report.Passed }) {
			notes = append(notes, fmt.Sprintf("%s was expected to fail, and passed.", x.pattern))
		}
	}
	return notes
}
