package fidelity

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// args are the words of a step after its verb. The readers note bad values
// instead of returning them, and finish reports those and any word left unread.
type args struct {
	plain   []string
	options map[string]string
	read    map[string]bool
	err     error
}

func parseArgs(text string) *args {
	a := &args{options: map[string]string{}, read: map[string]bool{}}
	for _, word := range strings.Fields(text)[1:] {
		if key, value, ok := strings.Cut(word, "="); ok {
			a.options[key] = unquote(value)
		} else {
			a.plain = append(a.plain, unquote(word))
		}
	}
	return a
}

// unquote lets a word be empty or hold escapes, as a Go string.
func unquote(word string) string {
	if text, err := strconv.Unquote(word); err == nil {
		return text
	}
	return word
}

func (a *args) finish() error {
	for _, key := range slices.Sorted(maps.Keys(a.options)) {
		if !a.read[key] {
			a.fail(fmt.Errorf("unknown option %q", key))
		}
	}
	if len(a.plain) > 0 {
		a.fail(fmt.Errorf("unexpected words %q", a.plain))
	}
	return a.err
}

func (a *args) fail(err error) { a.err = errors.Join(a.err, err) }

func (a *args) next() string {
	if len(a.plain) == 0 {
		a.fail(errors.New("a word is missing"))
		return ""
	}
	word := a.plain[0]
	a.plain = a.plain[1:]
	return word
}

// rest takes the remaining plain words, or returns usual if there are none.
func (a *args) rest(usual ...string) []string {
	rest := a.plain
	a.plain = nil
	if len(rest) == 0 {
		return usual
	}
	return rest
}

func (a *args) flag(name string) bool {
	i := slices.Index(a.plain, name)
	if i >= 0 {
		a.plain = slices.Delete(a.plain, i, i+1)
	}
	return i >= 0
}

func (a *args) has(key string) bool {
	_, ok := a.options[key]
	return ok
}

func (a *args) text(key, usual string) string {
	if !a.has(key) {
		return usual
	}
	a.read[key] = true
	return a.options[key]
}

func (a *args) nullable(key string, usual *string) *string {
	if !a.has(key) {
		return usual
	}
	if text := a.text(key, ""); text != "null" {
		return &text
	}
	return nil
}

// list reads "a,b". "-" is the empty list and "null" is nil.
func (a *args) list(key string, usual []string) []string {
	switch text := a.text(key, ""); {
	case !a.has(key):
		return usual
	case text == "null":
		return nil
	case text == "-":
		return []string{}
	default:
		return strings.Split(text, ",")
	}
}

func (a *args) number(key string, usual int32) int32 {
	if !a.has(key) {
		return usual
	}
	return a.parseNumber(a.text(key, ""))
}

func (a *args) parseNumber(text string) int32 {
	n, err := strconv.ParseInt(text, 10, 32)
	a.fail(err)
	return int32(n)
}

func (a *args) millis(key string, usual int32) int32 {
	if !a.has(key) {
		return usual
	}
	d, err := time.ParseDuration(a.text(key, ""))
	a.fail(err)
	return int32(d.Milliseconds())
}
