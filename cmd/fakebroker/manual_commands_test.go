package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/fakebroker/scenario/scenariofile"
)

// The manual's commands name fixed ports or take minutes, so they are checked
// and not run: ours by its parser, and go's for packages, tests and flags that exist.

// otherPrograms are those that the manual may name without a check.
var otherPrograms = []string{"curl", "docker", "echo", "export", "git", "goreleaser", "grep", "jq", "kcat", "my-consumer", "openssl", "source"}

// goFlags are go's own. Any other must be declared by the package.
var goFlags = strings.Fields("C bench benchmem benchtime count cpu exec fuzz fuzzminimizetime fuzztime o p parallel race replace require run short tags timeout v")

var (
	substitution = regexp.MustCompile(`[$<]\(([^()]*)\)`)
	shellToken   = regexp.MustCompile(`#.*|[\n|&;()<>]|(?:'[^']*'|"[^"]*"|[^\s|&;()<>'"])+`)
	quoted       = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	assignment   = regexp.MustCompile(`^[A-Z_]+=`)
)

const separators = "\n|&;()"

// A scriptReader follows a script from the root of the tree.
type scriptReader struct {
	*manual
	dir string
}

func (m *manual) checkScript(script string) error {
	var errs []error
	for _, inner := range substitution.FindAllStringSubmatch(script, -1) {
		errs = append(errs, m.checkScript(inner[1]))
	}
	script = strings.ReplaceAll(substitution.ReplaceAllString(script, "output"), "\\\n", " ")
	sh, redirected := scriptReader{m, "."}, false
	var words []string
	for _, token := range shellToken.FindAllString(script+"\n", -1) {
		switch {
		case token == "<" || token == ">":
			redirected = true
		case strings.Contains(separators, token):
			if err := sh.check(words); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", strings.Join(words, " "), err))
			}
			if words, redirected = nil, false; token == ")" {
				sh.dir = "."
			}
		case !redirected && token[0] != '#' && (words != nil || !assignment.MatchString(token)):
			words = append(words, quoted.ReplaceAllString(token, "$1$2"))
		}
	}
	return errors.Join(errs...)
}

func (sh *scriptReader) check(words []string) error {
	switch {
	case len(words) == 0 || slices.Contains(otherPrograms, words[0]):
		return nil
	case words[0] == "cd":
		sh.dir = path.Join(sh.dir, words[1])
		return sh.exists(".")
	case words[0] == "fakebroker":
		return sh.checkOurs(words[1:])
	case len(words) > 2 && slices.Equal(words[:3], []string{"go", "run", "./cmd/fakebroker"}):
		return sh.checkOurs(words[3:])
	case words[0] == "go":
		return sh.checkGo(words[1:])
	case strings.Contains(words[0], "/"):
		return sh.exists(words[0])
	}
	return errors.New("an unknown program; if it is meant, add it to otherPrograms")
}

func (sh *scriptReader) exists(name string) error {
	_, err := fs.Stat(sh.tree, path.Join(sh.dir, name))
	return err
}

func (sh *scriptReader) checkOurs(args []string) error {
	var cli commands
	parser, answered := newParser(&cli), false
	parser.Stdout, parser.Exit = io.Discard, func(int) { answered = true } // --help and --version
	if _, err := parser.Parse(args); err != nil && !answered {
		return err
	}
	if !strings.Contains(cli.Run.Scenario, "/") {
		return nil // a file of the reader's own
	}
	text, err := fs.ReadFile(sh.tree, path.Join(sh.dir, cli.Run.Scenario))
	if err == nil {
		_, err = scenariofile.Parse(cli.Run.Scenario, text)
	}
	return err
}

func (sh scriptReader) checkGo(args []string) error {
	flags, pkg := map[string]string{}, "."
	for i, arg := range args {
		if arg == "--" {
			break
		}
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if strings.HasPrefix(arg, "-") {
			flags[name] = value
		} else if strings.HasPrefix(arg, "./") && pkg == "." {
			pkg = strings.TrimSuffix(arg, "/...")
		}
	}
	sh.dir = path.Join(sh.dir, flags["C"], pkg)
	for name, value := range flags {
		pattern, _, _ := strings.Cut(value, "/")
		switch {
		case (name == "run" || name == "fuzz" || name == "bench") && pattern != "^$":
			if !sh.hasTest(pattern) {
				return fmt.Errorf("no test in %s matches %q", sh.dir, pattern)
			}
		case !slices.Contains(goFlags, name) && !strings.HasPrefix(name, "rapid.") && !sh.declares(sh.dir, `(?i)flags?\w*\.\w+\((&[\w.]+, )?"`+name+`"`):
			return fmt.Errorf("%s has no flag -%s", sh.dir, name)
		}
	}
	return sh.exists(".")
}

func (sh scriptReader) hasTest(pattern string) bool {
	anchored := strings.NewReplacer("^", `\b`, "$", `\b`).Replace(pattern)
	return sh.declares(sh.dir, `func \w*(`+anchored+`)\w*\((\w+ \*testing\.|\))`)
}

// checkMention checks a command named in a sentence, which may lack its arguments or have capitals for them.
func checkMention(words []string) error {
	node := newParser(&commands{}).Model.Node
	for _, word := range words {
		name, isFlag := strings.CutPrefix(word, "--")
		name, _, _ = strings.Cut(name, "=")
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "--":
			return nil
		case isFlag:
			if !slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), func(f *kong.Flag) bool { return f.Name == name }) {
				return fmt.Errorf("%s has no flag %s", node.Name, word)
			}
		case child >= 0:
			node = node.Children[child]
		case len(node.Children) > 0 && word != strings.ToUpper(word):
			return fmt.Errorf("%s has no command %s", node.Name, word)
		}
	}
	return nil
}
