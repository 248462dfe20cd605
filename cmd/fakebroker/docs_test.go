package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocsNameEveryFlag(t *testing.T) {
	doc := readDoc(t, "cli.md")
	for _, command := range newParser(&commands{}).Model.Children {
		for _, flag := range command.Flags {
			if name := command.Name; (name == "serve" || name == "run" || name == "check") && !strings.Contains(doc, "`--"+flag.Name) {
				t.Errorf("docs/cli.md lacks %s --%s", name, flag.Name)
			}
		}
	}
}

// The examples name fixed ports, so they are parsed and not run.
func TestExamplesInDocsAndHelpParse(t *testing.T) {
	text := readDoc(t, "cli.md") + readDoc(t, "control-api.md") + description
	for _, command := range newParser(&commands{}).Model.Children {
		text += "\n" + command.Detail
	}
	examples := regexp.MustCompile(`(?m)^ *fakebroker (.*)$`).FindAllStringSubmatch(text, -1)
	if len(examples) < 20 {
		t.Fatalf("found only %d examples", len(examples))
	}
	t.Setenv("FAKEBROKER_CONTROL", ":9093")
	for _, example := range examples {
		var args []string
		for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(example[1], -1) {
			args = append(args, strings.Trim(word, "'"))
		}
		parser := newParser(&commands{})
		if _, err := parser.Parse(args); err != nil {
			t.Errorf("%s: %v", example[0], err)
		}
	}
}

func TestConfigInTheDocsWorks(t *testing.T) {
	p := newProgram(t)
	p.write("broker.yaml", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readDoc(t, "cli.md"))[1])
	if got := p.setUpOf("--config", "broker.yaml"); got.Brokers != 3 || got.Topics["orders"] != 6 || len(got.Clients) != 2 {
		t.Errorf("got %+v", got)
	}
}
