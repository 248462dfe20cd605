package scenariofile

import (
	"reflect"
	"testing"
)

func TestVersion1AlwaysOpens(t *testing.T) {
	s, err := Load("testdata/version-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	requireRoundTrip(t, s)
	used := map[string]bool{}
	noteFields(reflect.ValueOf(s), used)
	for field, set := range used {
		if !set {
			t.Errorf("testdata/version-1.yaml sets no %s; add its key there", field)
		}
	}
}

// noteFields says, for each field that a file can set, whether it is set anywhere in v.
func noteFields(v reflect.Value, used map[string]bool) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			noteFields(item, used)
		}
	case reflect.Struct:
		for _, field := range fileFields(v.Type()) {
			name, value := v.Type().String()+"."+field.Name, v.FieldByIndex(field.Index)
			used[name] = used[name] || !value.IsZero()
			noteFields(value, used)
		}
	}
}
