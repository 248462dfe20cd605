package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/fakebroker/internal/flagfile"
	"example.com/fakebroker/internal/yamltext"
	"example.com/fakebroker/scenario/scenariofile"
)

// TestTheManualIsTrue tries every snippet, command and link in the README and
// the docs. It lives here because it needs the command line's parser.
func TestTheManualIsTrue(t *testing.T) {
	m := newManual(t, os.DirFS("../.."))
	pages, _ := fs.Glob(m.tree, "docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, err := range m.checkPage(page, m.read(page)) {
			t.Error(err)
		}
	}
	help := description
	for _, command := range newParser(&commands{}).Model.Children {
		help += "\n" + command.Detail
	}
	examples := regexp.MustCompile(`(?m)^ +fakebroker .*$`).FindAllString(help, -1)
	if err := m.checkScript(strings.Join(examples, "\n")); err != nil || len(examples) < 10 {
		t.Errorf("%d examples in --help: %v", len(examples), err)
	}
}

func TestAnUntrueManualIsCaught(t *testing.T) {
	m := newManual(t, fstest.MapFS{
		"pkg/a_test.go":     {Data: []byte("func TestReal(t *testing.T) {\n\tone()\n\ttwo()\n\tthree()\n}\n")},
		"pkg/ignored.go":    {Data: []byte("//go:build ignore\n\nfour()\n")},
		"docs/b.md":         {Data: []byte("# A `real` heading\n")},
		"examples/bad.yaml": {Data: []byte("version: 1\nstepz: []\n")},
	})
	block := func(language, text string) string { return "```" + language + "\n" + text + "\n```\n" }
	sound := block("go", "one()\n// ...\nthree()") + block("sh", "cd pkg && A=1 go test . -run 'Real/sub' # why\nfakebroker check \\\n  f --json | jq .") +
		block("yaml", "brokers: 3") + "[b](b.md#a-real-heading), `TestReal`, `fakebroker run --repeat N`, [out](https://example.com)"
	if errs := m.checkPage("docs/a.md", sound); errs != nil {
		t.Errorf("a sound page: %v", errs)
	}
	for _, untrue := range []string{
		block("go", "one()\nthree()"), block("go", "four()"), block("cobol", "x"), block("json", "{"),
		block("yaml", "brokerz: 3"), block("yaml", "version: 1\nstepz: []"), block("yaml", "services: ["),
		block("sh", "fakebroker serve --topic orders"), block("sh", `echo "$(fakebroker ctl nonsense)"`),
		block("sh", "go run ./cmd/fakebroker run examples/bad.yaml"), block("sh", "fakebroker run examples/gone.yaml"),
		block("sh", "go test ./gone"), block("sh", "go test ./pkg -run TestGone"), block("sh", "go test ./pkg -gone=1"),
		block("sh", "cd gone"), block("sh", "pkg/gone.sh"), block("sh", "fakebrokr serve"),
		"[c](c.md)", "[b](b.md#gone)", "![p](gone.png)", "`TestGone`", "`fakebroker check --gone`", "`fakebroker gone`",
	} {
		if errs := m.checkPage("docs/a.md", untrue); len(errs) != 1 {
			t.Errorf("%q: got %v, want one error", untrue, errs)
		}
	}
}

// A manual is the tree that the pages speak of.
type manual struct {
	t    *testing.T
	tree fs.FS
	// sources are the programs that are built or run, by path, with their spacing evened out.
	sources map[string]string
}

var extensions = map[string]string{"go": ".go", "python": ".py", "js": ".js", "java": ".java"}

func newManual(t *testing.T, tree fs.FS) *manual {
	t.Setenv("FAKEBROKER_CONTROL", ":9093") // as the pages export it
	m := &manual{t, tree, map[string]string{}}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		for _, extension := range extensions {
			if path.Ext(name) == extension && !strings.HasPrefix(m.read(name), "//go:build ignore") {
				m.sources[name] = evenlySpaced(m.read(name))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *manual) read(name string) string {
	text, err := fs.ReadFile(m.tree, name)
	if err != nil {
		m.t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func evenlySpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

var (
	fenced   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan = regexp.MustCompile("`([^`]+)`")
	link     = regexp.MustCompile(`\]\(([^):\s]+)\)`) // one with a colon leads outside
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	testName = regexp.MustCompile(`^(Test|Fuzz|Benchmark|Example)[A-Z_]\w*$`)
)

func (m *manual) checkPage(page, text string) (errs []error) {
	note := func(what string, err error) {
		if first, _, _ := strings.Cut(what, "\n"); err != nil {
			errs = append(errs, fmt.Errorf("%s: %q: %w", page, first, err))
		}
	}
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		note(block[2], m.checkBlock(block[1], block[2]))
	}
	prose := fenced.ReplaceAllString(text, "")
	for _, span := range codeSpan.FindAllStringSubmatch(prose, -1) {
		switch code := span[1]; {
		case strings.HasPrefix(code, "fakebroker "):
			note(code, checkMention(strings.Fields(code)[1:]))
		case testName.MatchString(code) && !m.declares(".", "func "+code+`\(`):
			note(code, errors.New("no such test"))
		}
	}
	for _, target := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose, ""), -1) {
		note(target[1], m.checkLink(page, target[1]))
	}
	return errs
}

func (m *manual) checkBlock(language, text string) error {
	switch language {
	case "text": // output, or a drawing
		return nil
	case "sh":
		return m.checkScript(text)
	case "yaml":
		return m.checkYAML(text)
	case "json":
		return json.Unmarshal([]byte(text), new(json.RawMessage))
	}
	extension, known := extensions[language]
	if !known {
		return fmt.Errorf("nothing tries a block in %q; mark output as text", language)
	}
	parts := regexp.MustCompile(`(?m)^\s*(//|#) \.\.\.$`).Split(text, -1)
	for name, source := range m.sources {
		if path.Ext(name) == extension && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(source, evenlySpaced(part)) }) {
			return nil
		}
	}
	return fmt.Errorf(`no %s file holds this snippet; copy it from a test or an example, with a line "// ..." for each gap`, extension)
}

// checkYAML tells a scenario and another tool's file by their keys. Anything else is serve's config.
func (m *manual) checkYAML(text string) error {
	switch {
	case regexp.MustCompile(`(?m)^(version|steps):`).MatchString(text):
		_, err := scenariofile.Parse("scenario.yaml", []byte(text))
		return err
	case regexp.MustCompile(`(?m)^(services:|jobs:|- )`).MatchString(text):
		if _, err := yamltext.Parse(strings.NewReader(text)); err != nil {
			return err
		}
		return nil
	}
	file := filepath.Join(m.t.TempDir(), "config.yaml")
	serve, err := newParser(&commands{}).Parse([]string{"serve"})
	if err = errors.Join(err, os.WriteFile(file, []byte(text), 0o600)); err == nil {
		_, err = flagfile.Read(file, serve.Selected().Flags)
	}
	return err
}

func (m *manual) checkLink(page, target string) error {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if _, err := fs.Stat(m.tree, page); err != nil || anchor == "" {
		return err
	}
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(m.read(page), ""), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return nil
		}
	}
	return fmt.Errorf("%s has no such heading", page)
}

// declares reports whether a source in or below dir matches the pattern.
func (m *manual) declares(dir, pattern string) bool {
	declaration := regexp.MustCompile(pattern)
	for name, source := range m.sources {
		if (dir == "." || strings.HasPrefix(name, dir+"/")) && declaration.MatchString(source) {
			return true
		}
	}
	return false
}
