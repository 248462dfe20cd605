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

	"example.com/fakebroker/report"
)

// Expected lists the cases that are known to fail.
type Expected []expectation

type expectation struct{ pattern, why string }

// ReadExpected reads a file with a case's name, or a pattern, on each line, and
// after # the reason. A name that matches none of the cases is an error.
func ReadExpected(file string, cases []Case) (Expected, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("read expected failures: %w", err)
	}
	defer f.Close()
	var all Expected
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	for n := 1; lines.Scan(); n++ {
		pattern, why, _ := strings.Cut(lines.Text(), "#")
		if pattern = strings.TrimSpace(pattern); pattern == "" {
			continue
		}
		if family, _, _ := strings.Cut(pattern, "/"); family != sweepFamily && family != randomFamily {
			if err := known(pattern, cases); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, n, err)
			}
		}
		all = append(all, expectation{pattern, strings.TrimSpace(why)})
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	return all, nil
}

func (e Expected) excuse(row report.Case) report.Case {
	if i := slices.IndexFunc(e, func(x expectation) bool { return matches(x.pattern, row.Name) }); i >= 0 && row.Status == report.Failed {
		row.Status, row.Reason = report.ExpectedFailure, cmp.Or(e[i].why, row.Reason)
	}
	return row
}

// outdated notes the lines under which cases were played and all passed. They
// fail nothing, since a race may show only now and then.
func (e Expected) outdated(rows []report.Case) (notes []string) {
	for _, x := range e {
		played := slices.DeleteFunc(slices.Clone(rows), func(row report.Case) bool { return row.Status == report.Skipped || !matches(x.pattern, row.Name) })
		if len(played) > 0 && !slices.ContainsFunc(played, func(row report.Case) bool { return row.Status != report.Passed }) {
			notes = append(notes, fmt.Sprintf("%s was expected to fail, and passed.", x.pattern))
		}
	}
	return notes
}
