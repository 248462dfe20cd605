package control

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/internal/suggest"
)

// explainJSON words a failure to decode a body for callers who know no Go.
func explainJSON(err error, body reflect.Type) error {
	var (
		syntax   *json.SyntaxError
		mismatch *json.UnmarshalTypeError
		badTime  *time.ParseError
		field    string
	)
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("bad JSON at byte %d: %w", syntax.Offset, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("bad JSON: the body ends too soon")
	case errors.As(err, &mismatch):
		return fmt.Errorf("%s: want %s, not the JSON %s", cmp.Or(mismatch.Field, "the body"), jsonKind(mismatch.Type), mismatch.Value)
	case errors.As(err, &badTime) || strings.HasPrefix(err.Error(), "Time.UnmarshalJSON"):
		return errors.New(`timestamp: want a string such as "2024-01-31T12:00:00Z"`)
	}
	if _, failed := fmt.Sscanf(err.Error(), "json: unknown field %q", &field); failed == nil {
		others := slices.DeleteFunc(fieldNames(body), func(name string) bool { return name == field })
		if slices.Sort(others); len(others) > 0 {
			return fmt.Errorf("unknown field %q (%s)", field, suggest.Hint(field, slices.Compact(others)))
		}
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

func jsonKind(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[faults.Duration]() || t == reflect.TypeFor[*faults.Duration]():
		return `a string with a unit, such as "500ms" or "30s"`
	case t.Kind() == reflect.String || t.Kind() == reflect.Pointer || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt() || zero.CanUint():
		return fmt.Sprintf("a whole number of at most %d bits", t.Bits())
	case zero.CanFloat():
		return "a number"
	}
	return "an object"
}

// fieldNames returns a body's JSON names at every depth, since the decoder does
// not say where an unknown one stood.
func fieldNames(t reflect.Type) (names []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return fieldNames(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				names = append(append(names, name), fieldNames(field.Type)...)
			} else if field.Anonymous {
				names = append(names, fieldNames(field.Type)...)
			}
		}
	}
	return names
}
