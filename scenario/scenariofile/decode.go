package scenariofile

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/suggest"
	"example.com/fakebroker/internal/yamltext"
	"example.com/fakebroker/scenario"
)

// decoder fills Go values from YAML nodes. It does three things that a library's
// does not: it remembers each value's line, for the mistakes that validation
// finds later; it lets a lone value stand for a list of one; and it lets a plain
// value stand for the field of a struct that is tagged "short".
type decoder struct {
	lines         map[string]int
	values, bytes int
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// line returns that of the value at path or, if the file omits it, of the nearest around it.
func (d *decoder) line(path []string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if line, ok := d.lines[pathKey(path)]; ok {
			return line
		}
	}
	return d.lines[""]
}

func fail(path []string, format string, args ...any) error {
	return &scenario.FieldError{Path: slices.Clone(path), Err: fmt.Errorf(format, args...)}
}

// visit follows an alias, and counts the node against the limits.
func (d *decoder) visit(node *yaml.Node, path []string) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.values++
	if d.bytes += len(node.Value); d.values > maxValues || d.bytes > maxExpandedBytes {
		return nil, fail(path, "with its aliases spelt out the file passes the limit of %d values or %d MiB", maxValues, maxExpandedBytes>>20)
	}
	return node, nil
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path []string) error {
	if key := pathKey(path); d.lines[key] == 0 {
		d.lines[key] = node.Line
	}
	node, err := d.visit(node, path)
	if err != nil || yamltext.IsNull(node) {
		return err
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch into.Kind() {
	case reflect.Slice:
		return d.decodeList(node, into, path)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		return d.eachEntry(node, path, strings.Clone, func(key string, value *yaml.Node, path []string) error {
			element := reflect.New(into.Type().Elem()).Elem()
			err := d.decode(value, element, path)
			into.SetMapIndex(reflect.ValueOf(key), element)
			return err
		})
	case reflect.Struct:
		return d.decodeStruct(node, into, path)
	}
	if node.Kind != yaml.ScalarNode {
		return fail(path, "want a single value, not a list or keys (quote text that starts with { or [)")
	}
	if err := decodeScalar(node.Value, into); err != nil {
		return fail(path, "%w", err)
	}
	return nil
}

func (d *decoder) decodeList(node *yaml.Node, into reflect.Value, path []string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(item, into.Index(i), append(path, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeStruct(node *yaml.Node, into reflect.Value, path []string) error {
	if promises, ok := into.Addr().Interface().(*history.Promises); ok {
		return d.eachEntry(node, path, foldKey, func(key string, value *yaml.Node, path []string) error {
			var text string
			if err := d.decode(value, reflect.ValueOf(&text).Elem(), path); err != nil {
				return err
			}
			if err := promises.Set(key, strings.ToLower(text)); err != nil {
				return fail(path, "%w", err)
			}
			return nil
		})
	}
	fields := fileFields(into.Type())
	if i := slices.IndexFunc(fields, isShort); i >= 0 && node.Kind == yaml.ScalarNode {
		return d.decode(node, into.FieldByIndex(fields[i].Index), path)
	}
	return d.eachEntry(node, path, foldKey, func(key string, value *yaml.Node, path []string) error {
		if i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return keyOf(f) == key }); i >= 0 {
			return d.decode(value, into.FieldByIndex(fields[i].Index), path)
		}
		if len(path) == 1 && key == "$schema" {
			return nil
		}
		var known []string
		for _, field := range fields {
			known = append(known, keyOf(field))
		}
		return fail(path, "unknown key (%s)", suggest.Hint(key, known))
	})
}

// fileFields returns the fields that a file can set.
func fileFields(structure reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(structure), func(f reflect.StructField) bool { return keyOf(f) == "-" })
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func isShort(field reflect.StructField) bool { return field.Tag.Get("short") != "" }

func foldKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }

type entryFunc func(key string, value *yaml.Node, path []string) error

// eachEntry visits a mapping's own entries, then those that it merges in with <<.
func (d *decoder) eachEntry(node *yaml.Node, path []string, fold func(string) string, visit entryFunc) error {
	seen := map[string]*yaml.Node{}
	for queue := []*yaml.Node{node}; len(queue) > 0; queue = queue[1:] {
		mapping, err := d.visit(queue[0], path)
		if err != nil {
			return err
		}
		if mapping.Kind != yaml.MappingNode {
			return fail(path, "want keys and values, such as {key: value}")
		}
		for entry := range slices.Chunk(mapping.Content, 2) {
			name, err := d.visit(entry[0], path)
			if err != nil {
				return err
			}
			key, value := fold(name.Value), entry[1]
			at := append(slices.Clip(path), key)
			switch {
			case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				queue = append(queue, value.Content...)
			case name.Tag == "!!merge":
				queue = append(queue, value)
			case seen[key] == mapping && mapping == node:
				d.lines[pathKey(at)] = entry[0].Line
				err = fail(at, "the key is given twice")
			case seen[key] == nil:
				seen[key], d.lines[pathKey(at)] = mapping, entry[0].Line
				err = visit(key, value, at)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// chooser is a string with a few allowed values.
type chooser interface{ Choices() []string }

// decodeScalar goes by the type wanted, never by YAML's guess, so "3" may be a
// number and 007 a name.
func decodeScalar(text string, into reflect.Value) (err error) {
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case chooser:
		text = strings.ToLower(text)
	}
	switch trimmed := strings.ToLower(strings.TrimSpace(text)); {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		if yaml.Unmarshal([]byte(trimmed), into.Addr().Interface()) != nil || trimmed == "" {
			return fmt.Errorf("want true or false, not %q", text)
		}
	case into.CanFloat():
		var number float64
		number, err = strconv.ParseFloat(trimmed, 64)
		into.SetFloat(number)
	case into.CanInt():
		var number int64
		number, err = strconv.ParseInt(strings.ReplaceAll(trimmed, "_", ""), 10, into.Type().Bits())
		into.SetInt(number)
	default:
		var number uint64
		number, err = strconv.ParseUint(trimmed, 10, 64)
		into.SetUint(number)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is out of range", text)
	case err != nil && into.CanFloat():
		return fmt.Errorf("want a number such as 0.5, not %q", text)
	case err != nil:
		return fmt.Errorf("want a whole number, not %q", text)
	}
	return nil
}
