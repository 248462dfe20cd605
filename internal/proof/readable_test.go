package proof

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/fakebroker/assertions"
)

// A screen is a terminal of this size. One violation takes half of it at most.
const screenWidth, screenHeight = 120, 48

const mostEvidence = 8

func screenRows(text string) (rows int) {
	for line := range strings.Lines(text) {
		rows += 1 + max(utf8.RuneCountInString(line)-2, 0)/screenWidth
	}
	return rows
}

// aboutMembers are the checks whose violations concern no one partition.
var aboutMembers = []string{
	assertions.RunningClientsAreMembers().Name, assertions.MembersAreNotLostInCalm().Name, assertions.RebalancesStop().Name,
}

// unreadable lists what a violation fails to tell a user.
func unreadable(f assertions.Finding) (flaws []string) {
	text := strings.Join(strings.Fields(f.String()), " ")
	shows := func(what, part string) {
		if part == "" || !strings.Contains(text, strings.Join(strings.Fields(part), " ")) {
			flaws = append(flaws, fmt.Sprintf("%s does not show %s", f.Kind, what))
		}
	}
	shows("its check", f.Kind)
	shows("what broke", f.Summary)
	shows("who did it", f.Blame.String())
	shows("the group", f.Group)
	shows("a cure", f.Cure)
	if !slices.Contains(aboutMembers, f.Kind) {
		shows("the topic", f.Partition.Topic)
		shows("the partition", f.Partition.String())
	}
	for _, fault := range f.Faults {
		shows("a fault", fault)
	}
	for _, e := range f.Evidence {
		shows("an event", fmt.Sprintf("#%d", e.Seq))
	}
	if n := len(f.Evidence); n == 0 || n > mostEvidence {
		flaws = append(flaws, fmt.Sprintf("%s cites %d events", f.Kind, n))
	}
	if rows := screenRows(f.String()); rows > screenHeight/2 {
		flaws = append(flaws, fmt.Sprintf("%s takes %d rows", f.Kind, rows))
	}
	return flaws
}
