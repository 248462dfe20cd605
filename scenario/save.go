package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
)

// JSON returns the scenario as a file, which is valid YAML too. It fails for a
// scenario that holds Go functions.
func (s Scenario) JSON() ([]byte, error) {
	var err error
	s.Version = Version
	s.rewritten(func(l leaf) {
		if l.Kind() == reflect.Func {
			err = at(errors.New("a Go function cannot be saved"), l.path...)
		}
	})
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(s, "", "  ")
	data = rawOnlyInJSON.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, []rune(string(char))[0]) })
	return append(data, '\n'), err
}

// rawOnlyInJSON matches the characters that YAML wants escaped.
var rawOnlyInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

var unfitForFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// Save writes the result's history into dir as NAME.history.jsonl, and then its
// scenario as NAME.scenario.json. It returns the paths of those that it wrote.
func (r *Result) Save(dir, name string) (scenarioPath, historyPath string, err error) {
	const longestName = 200 // bytes, of which file systems allow 255
	name = unfitForFileName.ReplaceAllString(name, "-")
	stem := filepath.Join(dir, strings.ToValidUTF8(name[:min(len(name), longestName)], ""))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", "", err
	}
	if r.History != nil {
		if err := r.History.WriteFile(stem + ".history.jsonl"); err != nil {
			return "", "", err
		}
		historyPath = stem + ".history.jsonl"
	}
	data, err := r.Scenario.JSON()
	if err == nil {
		err = os.WriteFile(stem+".scenario.json", data, 0o644)
	}
	if err != nil {
		return "", historyPath, fmt.Errorf("save scenario: %w", err)
	}
	return stem + ".scenario.json", historyPath, nil
}
