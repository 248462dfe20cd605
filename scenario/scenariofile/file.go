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
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/fakebroker/scenario"
)

// The limits of a file.
const (
	MaxBytes = 1 << 20
	// MaxValues and MaxExpandedBytes count each use of an alias in full.
	MaxValues        = 500_000
	MaxExpandedBytes = 16 << 20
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
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return scenario.Scenario{}, fmt.Errorf("read scenario: %w", err)
	}
	return Parse(path, data)
}

// Parse reads and validates a scenario. The file's name labels its errors, each
// an [*Error], and names a scenario that has no name.
func Parse(file string, data []byte) (scenario.Scenario, error) {
	root, failure := parseYAML(data)
	var s scenario.Scenario
	if failure == nil {
		failure = decodeScenario(root, &s)
	}
	if failure != nil {
		failure.File = file
		return scenario.Scenario{}, failure
	}
	if s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	return s, nil
}

func parseYAML(data []byte) (*yaml.Node, *Error) {
	if len(data) > MaxBytes {
		return nil, &Error{Err: fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Err: err}
	}
	if line := slices.IndexFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) }); line >= 0 {
		return nil, &Error{Line: line + 1, Err: errors.New("the text is not UTF-8; save the file as UTF-8")}
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{Err: errors.New("the file is empty")}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, &Error{Line: document.Line, Err: errors.New("a second document; a file holds one scenario")}
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error) *Error {
	var line int
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(text, "line %d:", &line); err == nil {
		_, text, _ = strings.Cut(text, ": ")
	}
	if strings.Contains(text, "cannot start any token") || strings.Contains(text, "tab character") {
		text += " (indent with spaces, not tabs, and quote text that starts with @, % or `)"
	}
	return &Error{Line: line, Err: errors.New("not valid YAML: " + text)}
}

func decodeScenario(root *yaml.Node, s *scenario.Scenario) *Error {
	d := &decoder{lines: map[string]int{}}
	err := d.decode(root, reflect.ValueOf(s).Elem(), nil)
	if err == nil && s.Version == 0 {
		return &Error{Line: root.Line, Err: fmt.Errorf(`the file states no version; begin it with "version: %d"`, scenario.Version)}
	}
	// A newer version explains an unknown key better than the key does.
	if err == nil || s.Version != 0 && s.Version != scenario.Version {
		err = s.Validate()
	}
	if field, ok := errors.AsType[*scenario.FieldError](err); ok {
		return &Error{Line: d.line(field.Path), Err: err}
	}
	return nil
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
