package assertions_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

func TestManualNamesEveryCheckHazardAndPromise(t *testing.T) {
	manual, err := os.ReadFile("../docs/checks.md")
	if err != nil {
		t.Fatal(err)
	}
	names := slices.Concat(assertions.HazardKinds(), history.PromiseKeys())
	for _, check := range assertions.Defaults() {
		names = append(names, check.Name)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "| "+name+" |") && !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/checks.md does not describe %s", name)
		}
	}
}
