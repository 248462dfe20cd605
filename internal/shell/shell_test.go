package shell

import "testing"

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"--only=a/b": "--only=a/b", "{topic}": "{topic}", "": "''", "a b": "'a b'",
		"{a,b}": "'{a,b}'", "{1..3}": "'{1..3}'", "^Test$": "'^Test$'", "it's": `'it'\''s'`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%q) = %s, want %s", text, got, want)
		}
	}
}
