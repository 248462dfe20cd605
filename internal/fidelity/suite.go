// Package fidelity plays written request sequences against a Kafka-speaking
// cluster and renders the replies as text, so that two clusters can be compared
// line by line. The files under cases/ hold Apache Kafka's own replies;
// cases/README.md describes their format.
package fidelity

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

//go:embed cases/*.txt
var caseFiles embed.FS

// A Suite is one file of cases and the cluster that they need.
type Suite struct {
	Name     string
	Brokers  int
	Settings []string // KEY=VALUE, on top of Kafka's defaults
	Topics   []string // NAME:PARTITIONS, created afresh for each case
	Cases    []*Case

	header []string
}

// A Case tells one story. It goes on from where its parent, if any, ends.
type Case struct {
	Name   string
	Suite  *Suite
	Parent *Case
	Steps  []Step
}

// A Step is one line of a case and the replies that followed it. A comment or
// a blank line is a step that does nothing.
type Step struct {
	Text    string
	Replies []string
}

// Suites returns every file under cases/.
func Suites() ([]*Suite, error) {
	files, err := fs.Glob(caseFiles, "cases/*.txt")
	if err != nil {
		return nil, err
	}
	var suites []*Suite
	for _, file := range files {
		text, err := caseFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		suite, err := Parse(strings.TrimSuffix(path.Base(file), ".txt"), string(text))
		if err != nil {
			return nil, err
		}
		suites = append(suites, suite)
	}
	return suites, nil
}

// Parse reads the text of one suite.
func Parse(name, text string) (*Suite, error) {
	s := &Suite{Name: name, Brokers: 1}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := s.parseLine(strings.TrimRight(line, " \r\n")); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, number, err)
		}
	}
	return s, nil
}

func (s *Suite) parseLine(line string) error {
	if title, ok := strings.CutPrefix(line, "=== "); ok {
		return s.openCase(title)
	}
	if len(s.Cases) == 0 {
		return s.parseHeader(line)
	}
	c := s.Cases[len(s.Cases)-1]
	reply, isReply := strings.CutPrefix(line, "  ")
	switch {
	case !isReply:
		c.Steps = append(c.Steps, Step{Text: line})
	case len(c.Steps) == 0:
		return fmt.Errorf("reply %q follows no step", reply)
	default:
		last := &c.Steps[len(c.Steps)-1]
		last.Replies = append(last.Replies, reply)
	}
	return nil
}

func (s *Suite) openCase(title string) error {
	name, parent, hasParent := strings.Cut(title, " < ")
	if s.find(name) != nil {
		return fmt.Errorf("two cases are named %q", name)
	}
	c := &Case{Name: name, Suite: s, Parent: s.find(parent)}
	if hasParent && c.Parent == nil {
		return fmt.Errorf("no earlier case is named %q", parent)
	}
	s.Cases = append(s.Cases, c)
	return nil
}

func (s *Suite) parseHeader(line string) (err error) {
	s.header = append(s.header, line)
	keyword, rest, _ := strings.Cut(line, " ")
	switch keyword {
	case "", "#":
	case "brokers":
		s.Brokers, err = strconv.Atoi(rest)
	case "set":
		s.Settings = append(s.Settings, strings.Fields(rest)...)
	case "topics":
		s.Topics = append(s.Topics, strings.Fields(rest)...)
	default:
		err = fmt.Errorf("expected brokers, set, topics or a case, found %q", keyword)
	}
	return err
}

func (s *Suite) find(name string) *Case {
	for _, c := range s.Cases {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Generated reports whether s is the sample of random sequences, not written cases.
func (s *Suite) Generated() bool { return s.Name == "generated" }

// String is the text that Parse reads.
func (s *Suite) String() string {
	var b strings.Builder
	for _, line := range s.header {
		b.WriteString(line + "\n")
	}
	for _, c := range s.Cases {
		b.WriteString("=== " + c.Name)
		if c.Parent != nil {
			b.WriteString(" < " + c.Parent.Name)
		}
		b.WriteString("\n" + Transcript(c.Steps))
	}
	return b.String()
}

// Script returns the steps of c's ancestors, then its own.
func (c *Case) Script() []Step {
	if c.Parent == nil {
		return c.Steps
	}
	return slices.Concat(c.Parent.Script(), c.Steps)
}

// Waits reports whether time passes in the case.
func (c *Case) Waits() bool {
	return slices.ContainsFunc(c.Script(), func(s Step) bool { return s.Verb() == "wait" })
}

// Verb is the first word of the step, or "" if the step does nothing.
func (s Step) Verb() string {
	if strings.HasPrefix(s.Text, "#") {
		return ""
	}
	verb, _, _ := strings.Cut(s.Text, " ")
	return verb
}

// Transcript writes steps as they stand in a file.
func Transcript(steps []Step) string {
	var b strings.Builder
	for _, s := range steps {
		b.WriteString(s.Text + "\n")
		for _, reply := range s.Replies {
			b.WriteString("  " + reply + "\n")
		}
	}
	return b.String()
}

// Diff shows the story up to the first step whose replies differ, and then
// each step that differs. It is empty if none does.
func Diff(want, got []Step) string {
	var b strings.Builder
	for i, w := range want {
		if slices.Equal(w.Replies, got[i].Replies) {
			continue
		}
		if b.Len() == 0 {
			b.WriteString(Transcript(want[:i]))
		}
		b.WriteString(w.Text + "\n")
		for _, reply := range w.Replies {
			b.WriteString("  want: " + reply + "\n")
		}
		for _, reply := range got[i].Replies {
			b.WriteString("  got:  " + reply + "\n")
		}
	}
	return b.String()
}
