package scenariofile

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

var update = flag.Bool("update", false, "write schema.json from the Go types")

type object = map[string]any

func TestSchemaIsThatOfTheTypes(t *testing.T) {
	g := schemaWriter{docs: fieldDocs(t, "..", "../../faults", "../../history"), defs: object{}}
	root := g.fields(reflect.TypeFor[scenario.Scenario]())
	root["properties"].(object)["$schema"] = object{"type": "string"}
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "fakebroker scenario", g.defs
	root["required"] = []string{"version", "topics", "steps"}
	want, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("schema.json", append(want, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(want, bytes.TrimSpace(Schema())) {
		t.Error("schema.json is out of date; run: go test ./scenario/scenariofile -run TestSchemaIsThatOfTheTypes -update")
	}
}

func TestSchemaJudgesFilesAsTheParserDoes(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("urn:scenario", document) != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("urn:scenario")
	validate := func(text []byte) error {
		var value any
		if err := yaml.Unmarshal(text, &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	for _, text := range sampleFiles(t) {
		if err := validate(text); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
	for _, step := range []string{"wait: 5", "stard: a", "await: settled", "inject: {effect: {dely: 1s}}", "produce: {count: many}"} {
		if validate([]byte(preamble+"  - "+step)) == nil {
			t.Errorf("the schema accepts %q", step)
		}
	}
}

// schemaWriter follows the decoder's rules. The decoder also forgives quoted
// numbers and letter case, which an editor may as well point out.
type schemaWriter struct {
	docs map[string]string
	defs object
}

var durationSchema = object{"type": "string", "pattern": `^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`}

func (g schemaWriter) of(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := reflect.Zero(t).Interface().(type) {
	case faults.Duration:
		return object{"allOf": []any{g.define("Duration", durationSchema)}}
	case chooser:
		return object{"enum": value.Choices()}
	case faults.Step:
		return object{"enum": faults.Steps()}
	case faults.Phase:
		return object{"enum": []faults.Phase{faults.Before, faults.After}}
	case history.API, history.ErrorCode:
		return object{"type": []string{"string", "integer"}}
	case history.Promises:
		return object{"allOf": []any{g.define("Promises", keyed(history.PromiseKeys()))}}
	}
	switch t.Kind() {
	case reflect.Struct:
		schema := g.fields(t)
		if fields := fileFields(t); slices.ContainsFunc(fields, isShort) {
			schema = object{"anyOf": []any{g.of(fields[slices.IndexFunc(fields, isShort)].Type), schema}}
		}
		return object{"allOf": []any{g.define(t.Name(), schema)}}
	case reflect.Slice:
		return listOf(g.of(t.Elem()))
	case reflect.Map:
		return object{"type": "object", "additionalProperties": g.of(t.Elem())}
	case reflect.String:
		return object{"type": []string{"string", "number"}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	}
	return object{"type": "integer"}
}

func listOf(item object) object {
	return object{"anyOf": []any{item, object{"type": "array", "items": item}}}
}

func keyed(keys []string) object {
	properties := object{}
	for _, key := range keys {
		properties[key] = object{"type": []string{"string", "number", "boolean"}}
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func (g schemaWriter) define(name string, schema object) object {
	g.defs[name] = schema
	return object{"$ref": "#/definitions/" + name}
}

func (g schemaWriter) fields(t reflect.Type) object {
	properties := object{}
	for _, field := range fileFields(t) {
		schema := g.of(field.Type)
		switch t.Name() + "." + field.Name {
		case "Scenario.Version":
			schema = object{"const": scenario.Version}
		case "Scenario.Profile":
			schema = object{"enum": []string{coordinator.ProfileTest, coordinator.ProfileKafka}}
		case "Expect.Violated", "Expect.MayViolate":
			var names []string
			for _, check := range assertions.Defaults() {
				names = append(names, check.Name)
			}
			schema = object{"allOf": []any{g.define("Checks", listOf(object{"enum": names}))}}
		}
		if doc := g.docs[t.String()+"."+field.Name]; doc != "" {
			schema["description"] = doc
		}
		properties[keyOf(field)] = schema
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

// fieldDocs returns the comment on each field, by "package.Type.Field".
func fieldDocs(t *testing.T, dirs ...string) map[string]string {
	docs := map[string]string{}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				spec, ok := node.(*ast.TypeSpec)
				if !ok {
					continue
				}
				if structure, ok := spec.Type.(*ast.StructType); ok {
					for _, field := range structure.Fields.List {
						for _, name := range field.Names {
							docs[file.Name.Name+"."+spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
						}
					}
				}
			}
		}
	}
	return docs
}
