// Package shell words commands for a person to paste into a POSIX shell.
package shell

import (
	"regexp"
	"strings"
)

// Braces may stand, as in {topic}: they expand only around a comma or two dots.
var plain = regexp.MustCompile(`^[\w@%+=:./{}-]+$`)

// Quote returns text as one word, in quotes unless it needs none.
func Quote(text string) string {
	if plain.MatchString(text) && !strings.Contains(text, "..") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
