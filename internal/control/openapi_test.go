package control

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

func TestDescriptionHasExactlyTheRoutes(t *testing.T) {
	served, written := map[string][]string{}, map[string][]string{}
	for _, route := range routes(Config{}) {
		served[route.method+" "+route.path] = route.query
	}
	doc, _ := described()
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			var query []string
			for _, parameter := range operation.Parameters {
				query = append(query, parameter.Value.Name)
			}
			written[method+" "+path] = query
		}
	}
	if diff := cmp.Diff(served, written); diff != "" {
		t.Errorf("routes and their query parameters (-served +described):\n%s", diff)
	}
}

// Replies show only the fields that a test happens to set, so the types that
// other packages define are compared whole.
func TestDescriptionHasEveryField(t *testing.T) {
	doc, _ := described()
	for name, value := range map[string]any{
		"Fault": faultView{}, "Match": faults.Match{}, "Trigger": faults.Trigger{}, "Effect": faults.Effect{}, "Target": faults.Target{},
		"CoordinatorMove": faults.CoordinatorMove{}, "Restart": faults.Restart{}, "TopicSize": faults.TopicSize{}, "LogStart": faults.LogStart{},
		"Group": fakebroker.Group{}, "Member": fakebroker.Member{}, "Topic": fakebroker.TopicInfo{}, "Record": storedRecord{}, "Wait": Wait{},
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				fields = append(fields, key)
			}
		}
		slices.Sort(fields)
		if diff := cmp.Diff(fields, slices.Sorted(maps.Keys(doc.Components.Schemas[name].Value.Properties))); diff != "" {
			t.Errorf("%s (-Go +described):\n%s", name, diff)
		}
	}
	enum := func(schema, property string) []string {
		return convert(doc.Components.Schemas[schema].Value.Properties[property].Value.Enum, func(v any) string { return v.(string) })
	}
	kinds := convert(reportKinds, func(kind history.ActKind) string { return string(kind) })
	if diff := cmp.Diff(kinds, enum("Report", "kind")) + cmp.Diff(conditions, enum("Wait", "until")); diff != "" {
		t.Error(diff)
	}
}

func TestTheManualListsEveryPathAndItsBodiesWork(t *testing.T) {
	manual, err := os.ReadFile("../../docs/control-api.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range routes(Config{}) {
		if !strings.Contains(string(manual), route.path+"`") {
			t.Errorf("the manual lacks %s", route.path)
		}
	}
	a := newAPI(t)
	examples := regexp.MustCompile("(?m)^\\| `(POST|PUT) (\\S+)` \\| `(.*?)` \\|").FindAllStringSubmatch(string(manual), -1)
	for _, example := range examples {
		if reply := a.send(newRequest(example[1], fillPath(example[2]), example[3])); reply.Code >= 300 {
			t.Errorf("%s: %s", example[0], reply.Body)
		}
	}
	if len(examples) < 9 {
		t.Errorf("found only %d examples", len(examples))
	}
}
