// Package printable keeps others' text from acting on a terminal or a page.
package printable

import (
	"strings"

	"example.com/fakebroker/assertions"
)

// Lines is [assertions.Printable] for text whose line breaks and tabs are its layout.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = assertions.Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}
