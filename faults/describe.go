package faults

import (
	"fmt"
	"reflect"
	"strings"
)

// String returns the fault in one line, such as
// `delay 2s (client "a", apis [Fetch], nth 3)`.
func (f Fault) String() string {
	words := f.Effect.Name()
	for _, value := range reflect.ValueOf(f.Effect).Fields() {
		if detail := describe(value); detail != "" {
			words += " " + detail
		}
	}
	terms := describeFields(reflect.ValueOf(f.Match))
	if f.Phase == After {
		terms = append(terms, "after it takes effect")
	}
	if f.Lasts > 0 {
		terms = append(terms, "for "+f.Lasts.String())
	}
	if len(terms) > 0 {
		words += " (" + strings.Join(terms, ", ") + ")"
	}
	return words
}

func describeFields(structure reflect.Value) []string {
	var terms []string
	for field, value := range structure.Fields() {
		// Partition 0 is a partition like any other.
		if !value.IsZero() || field.Tag.Get("json") == "partition" {
			terms = append(terms, strings.TrimSpace(fieldName(field)+" "+describeValue(value)))
		}
	}
	return terms
}

func describe(value reflect.Value) string {
	if value.IsZero() {
		return ""
	}
	return describeValue(value)
}

func describeValue(value reflect.Value) string {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Bool, reflect.Func:
		return ""
	case reflect.Struct:
		return strings.Join(describeFields(value), " ")
	case reflect.String:
		return fmt.Sprintf("%q", value)
	default:
		return fmt.Sprint(value)
	}
}
