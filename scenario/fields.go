package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// fieldKey returns a field's name as files spell it.
func fieldKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	if key == "-" || key == "" {
		return strings.ToLower(field.Name)
	}
	return key
}

// setKeys names the fields of a struct that are set.
func setKeys[T any](structure T) []string {
	var keys []string
	value := reflect.ValueOf(structure)
	for i := range value.NumField() {
		if !isUnset(value.Field(i)) {
			keys = append(keys, fieldKey(value.Type().Field(i)))
		}
	}
	return keys
}

// filled returns a struct with its zero fields taken from base.
func filled[T any](structure, base T) T {
	into, from := reflect.ValueOf(&structure).Elem(), reflect.ValueOf(&base).Elem()
	for i := range into.NumField() {
		if fallback := from.Field(i); !fallback.IsZero() && into.Field(i).IsZero() {
			into.Field(i).Set(fallback)
		}
	}
	return structure
}

func isUnset(v reflect.Value) bool { return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 }

// brief words the fields of a struct that are set, in one line.
func brief[T any](structure T) string { return briefValue(reflect.ValueOf(structure)) }

func briefValue(v reflect.Value) string {
	const listed = 8
	v = reflect.Indirect(v)
	var terms []string
	switch v.Kind() {
	case reflect.Bool, reflect.Func:
		return ""
	case reflect.String:
		if text := v.String(); strconv.Quote(text) != `"`+text+`"` || strings.Contains(text, " ") {
			return strconv.Quote(text)
		}
	case reflect.Map:
		return fmt.Sprintf("%q", v)
	case reflect.Slice:
		for i := range min(v.Len(), listed) {
			terms = append(terms, briefValue(v.Index(i)))
		}
		if v.Len() > listed {
			terms = append(terms, fmt.Sprintf("and %d more", v.Len()-listed))
		}
		return strings.Join(terms, ", ")
	case reflect.Struct:
		if _, ok := v.Type().FieldByName("Effect"); ok {
			break // A fault words itself.
		}
		for field, value := range v.Fields() {
			switch {
			case isUnset(value):
			case field.Tag.Get("short") != "":
				terms = slices.Insert(terms, 0, briefValue(value))
			default:
				terms = append(terms, strings.TrimSpace(fieldKey(field)+" "+briefValue(value)))
			}
		}
		return strings.Join(terms, " ")
	}
	return fmt.Sprint(v)
}

// A leaf is one value in a scenario that has no parts.
type leaf struct {
	reflect.Value
	// path leads to it, as in [FieldError].
	path []string
	// refers is "client", "topic", "group" or "pattern" if it names one.
	refers string
}

// foreignReferences stand in for the ref tags that the fields of faults lack.
var foreignReferences = map[string]string{"client": "client", "group": "group", "topic": "topic", "delete_topic": "topic"}

// rewritten returns a copy of the scenario that shares no slice or pointer with
// it, after visit has seen, and perhaps changed, each leaf that is set.
func (s Scenario) rewritten(visit func(leaf)) Scenario {
	rewrite(leaf{Value: reflect.ValueOf(&s).Elem()}, visit)
	return s
}

func (s Scenario) clone() Scenario { return s.rewritten(func(leaf) {}) }

func rewrite(at leaf, visit func(leaf)) {
	if at.IsZero() {
		return
	}
	switch at.Kind() {
	case reflect.Pointer:
		duplicate := reflect.New(at.Type().Elem())
		duplicate.Elem().Set(at.Elem())
		at.Set(duplicate)
		rewrite(leaf{duplicate.Elem(), at.path, at.refers}, visit)
	case reflect.Slice:
		at.Set(reflect.AppendSlice(reflect.MakeSlice(at.Type(), 0, at.Len()), at.Value))
		for i := range at.Len() {
			rewrite(leaf{at.Index(i), append(at.path, strconv.Itoa(i)), at.refers}, visit)
		}
	case reflect.Struct:
		for i := range at.NumField() {
			if value := at.Field(i); !value.IsZero() {
				field := at.Type().Field(i)
				key := fieldKey(field)
				rewrite(leaf{value, append(at.path, key), cmp.Or(field.Tag.Get("ref"), foreignReferences[key])}, visit)
			}
		}
	default:
		visit(at)
	}
}
