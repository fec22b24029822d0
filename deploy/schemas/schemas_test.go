package schemas

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"
	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/policy/schema"
	"github.com/nodemend/nodemend/policies"
)

func TestTheShippedSchemasAreThoseOfTheLoaders(t *testing.T) {
	files, err := schema.Files()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date; run: go run ./cmd/nodemend policy schemas deploy/schemas", name)
		}
	}
}

// keysAsText reads a key such as a job's id as an editor does, since JSON has only text for keys.
func keysAsText(n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Tag == "!!int" {
			child.Tag = "!!str"
		}
		keysAsText(child)
	}
}

// complaints validates a YAML file with the JSON Schema validator that OPA has.
func complaints(t *testing.T, schemaFile string, file []byte) []any {
	t.Helper()
	files, err := schema.Files()
	if err != nil {
		t.Fatal(err)
	}
	var tree yaml.Node
	if err := yaml.Unmarshal(file, &tree); err != nil {
		t.Fatal(err)
	}
	keysAsText(&tree)
	var document map[string]any
	if err := tree.Decode(&document); err != nil {
		t.Fatal(err)
	}
	input := map[string]any{"document": document, "schema": string(files[schemaFile])}
	results, err := rego.New(rego.Query("json.match_schema(input.document, input.schema)[1]"), rego.Input(input), rego.StrictBuiltinErrors(true)).Eval(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results[0].Expressions[0].Value.([]any)
}

func TestEveryFileThatWeShipFitsItsSchema(t *testing.T) {
	fits := func(name, schemaFile string, data []byte, err error) {
		if err != nil {
			t.Fatal(err)
		}
		if got := complaints(t, schemaFile, data); len(got) > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
	for _, pattern := range []string{"*.yaml", "*/*.yaml"} {
		names, _ := fs.Glob(policies.FS, pattern)
		if len(names) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			data, err := policies.FS.ReadFile(name)
			fits(name, schema.For(name), data, err)
		}
	}
	for pattern, schemaFile := range map[string]string{
		"../../internal/cli/nodemend.yaml": "nodemend.json", "../../examples/*/nodemend.yaml": "nodemend.json",
		"../../examples/gates/*/tests/*.yaml": "tests.json", "../../internal/core/testdata/behaviour/*.yaml": "tests.json",
	} {
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			data, err := os.ReadFile(name)
			fits(name, schemaFile, data, err)
		}
	}
}

func TestTheSchemasRefuseWhatTheLoadersDo(t *testing.T) {
	for file, schemaFile := range map[string]string{
		"rules: [{playbok: general}]":                  "rules.json",
		"rules: [{scope: cluster}]":                    "rules.json",
		"remedies: [{do: [reboot], attempts: many}]":   "playbook.json",
		"remedies: [[{nam: reboot}]]":                  "playbook.json",
		"recheck: [2m]":                                "playbook.json",
		"drain: {max: 0.5}":                            "limits.json",
		"out_of_service: lots":                         "limits.json",
		"storage: {mounts: [{pth: /data}]}":            "checks.json",
		"scenarios: [{timeline: [{world: exploded}]}]": "tests.json",
		"scenarios: [{timeline: [{at: soon}]}]":        "tests.json",
		"mode: enforcing":                              "nodemend.json",
	} {
		if len(complaints(t, schemaFile, []byte(file))) == 0 {
			t.Errorf("%s lets %q pass", schemaFile, file)
		}
	}
}
