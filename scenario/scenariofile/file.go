// Package scenariofile reads and writes scenarios as YAML, of which JSON is a
// part. It stands apart so that importing scenario pulls in no YAML library.
package scenariofile

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/fakebroker/internal/yamltext"
	"example.com/fakebroker/scenario"
)

// These limits of a file count each use of an alias in full.
const (
	maxValues        = 500_000
	maxExpandedBytes = 16 << 20
)

//go:embed schema.json
var schema []byte

// Schema returns the JSON Schema of the file format, for editors.
func Schema() []byte { return slices.Clone(schema) }

// Error is a mistake in a file.
type Error struct {
	File string
	// Line counts from 1. It is zero if the mistake is not on one line.
	Line int
	Err  error
}

// Error returns "file:line: what is wrong".
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns what is wrong.
func (e *Error) Unwrap() error { return e.Err }

// Load reads the scenario at path; see [Parse].
func Load(path string) (scenario.Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return scenario.Scenario{}, fmt.Errorf("read scenario: %w", err)
	}
	defer file.Close()
	return read(path, file)
}

// Parse reads and validates a scenario. The file's name labels its errors, each
// an [*Error], and names a scenario that has no name.
func Parse(file string, data []byte) (scenario.Scenario, error) {
	return read(file, bytes.NewReader(data))
}

func read(file string, text io.Reader) (scenario.Scenario, error) {
	root, err := yamltext.Parse(text)
	switch {
	case err != nil:
		return scenario.Scenario{}, &Error{file, err.Line, err.Err}
	case root == nil:
		return scenario.Scenario{}, &Error{file, 0, errors.New("the file is empty")}
	}
	var s scenario.Scenario
	if line, err := decodeScenario(root, &s); err != nil {
		return scenario.Scenario{}, &Error{file, line, err}
	}
	if s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	return s, nil
}

func decodeScenario(root *yaml.Node, s *scenario.Scenario) (line int, err error) {
	d := &decoder{lines: map[string]int{}}
	err = d.decode(root, reflect.ValueOf(s).Elem(), nil)
	s.Profile = strings.ToLower(s.Profile)
	if err == nil && s.Version == 0 {
		return root.Line, fmt.Errorf(`the file states no version; begin it with "version: %d"`, scenario.Version)
	}
	// A newer version explains an unknown key better than the key does.
	if err == nil || s.Version != 0 && s.Version != scenario.Version {
		err = s.Validate()
	}
	if field, ok := errors.AsType[*scenario.FieldError](err); ok {
		line = d.line(field.Path)
	}
	return line, err
}

// Marshal writes a scenario as YAML. It fails for one that holds Go functions.
func Marshal(s scenario.Scenario) ([]byte, error) {
	data, err := s.JSON()
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(nodeOf(tokens, 0)), encoder.Close())
	return text.Bytes(), err
}

// nodeOf turns valid JSON into YAML with the same order of keys, and each
// step's, topic's and client's details on one line.
func nodeOf(tokens *json.Decoder, depth int) *yaml.Node {
	const deepestBlock = 2
	token, _ := tokens.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token := token.(type) {
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		if depth > deepestBlock {
			node.Style = yaml.FlowStyle
		}
		for tokens.More() {
			node.Content = append(node.Content, nodeOf(tokens, depth+1))
		}
		_, _ = tokens.Token()
	case string:
		if node.Tag, node.Value = "!!str", token; strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}
