package baseline

import (
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// load reads the shipped policy with another checks.yaml.
func load(t *testing.T, file string) *step.Checks {
	t.Helper()
	files := fstest.MapFS{}
	err := fs.WalkDir(policies.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = policies.FS.ReadFile(name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	files["checks.yaml"].Data = []byte(file)
	policy, err := rules.Load(files, rules.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, file)
	}
	return policy.Checks()
}

func write(t *testing.T, file string, readings ...nodes) (edited, notes string) {
	t.Helper()
	f, names := fleetOf(readings...)
	checks := load(t, file)
	data, said, err := Write([]byte(file), checks, f.Report(checks, names).Kinds)
	if err != nil {
		t.Fatal(err)
	}
	return string(data), strings.Join(said, "\n")
}

func TestTheOfferedSpeedsAreWrittenUnlessTheSKUHasItsOwn(t *testing.T) {
	f, names := fleetOf(in("a", 5))
	for i, node := range names {
		speeds := []step.Speed{
			{Measure: step.Measure{Key: step.KeyGEMM}, Values: []float64{769, 769}},
			{Measure: step.Measure{Key: step.KeyNCCLAcrossRacks, Nodes: 1}, Values: []float64{900}},
			{Measure: step.Measure{Key: step.KeyNCCLInRack, Nodes: 2}, Values: []float64{480}},
			{Measure: step.Measure{Key: step.KeyNCCLInRack, Nodes: 8}, Values: []float64{450}},
		}
		if i == 0 {
			speeds[0].Values[1], speeds[0].Slow = 100, true
		}
		for _, speed := range speeds {
			speed.Node = node
			f.Measured(speed, time.Time{}, true)
		}
	}
	for file, want := range map[string]step.Baseline{
		"": {WarnBelow: 742, FailBelow: 715},
		"skus: [{name: Mine, nodes: 'a[1-5]', gemm_tflops: {warn_below: 2, fail_below: 1}}]": {WarnBelow: 2, FailBelow: 1},
	} {
		kinds := f.Report(load(t, file), names).Kinds
		if slow := kinds[0].Slow; len(slow) != 1 || slow[0].Nodes != "a1" || slow[0].Speed != 100 {
			t.Errorf("the slow nodes are %+v", slow)
		}
		edited, _, err := Write([]byte(file), load(t, file), kinds)
		if err != nil {
			t.Fatal(err)
		}
		sku := load(t, string(edited)).SKUOf("a1", "")
		if *sku.GEMM != want || *sku.NCCLInRack != (step.Baseline{WarnBelow: 382, FailBelow: 315, Nodes: 8}) || sku.NCCLAcrossRacks != nil {
			t.Errorf("it wrote\n%s", edited)
		}
	}
}

func TestANodeKeepsFewRecordsAndNoNonsense(t *testing.T) {
	f, _ := fleetOf(in("a", 1))
	var records []*SpeedRecord
	for size := range 100 {
		records = f.Measured(step.Speed{Measure: step.Measure{Key: step.KeyNCCLInRack, Nodes: size}, Node: "a1", Values: []float64{1}}, time.Time{}, true)
	}
	if len(records) != maxMeasures || len(f.pools) != maxMeasures {
		t.Errorf("it keeps %d records in %d pools", len(records), len(f.pools))
	}
	for _, values := range [][]float64{nil, {0}, {-1}, {math.NaN()}, {math.Inf(1)}, slices.Repeat([]float64{1}, 65)} {
		if f.Measured(step.Speed{Measure: step.Measure{Key: step.KeyGEMM}, Node: "a1", Values: values}, time.Time{}, true) != nil {
			t.Errorf("it keeps %v", values)
		}
	}
}

func TestWritingKeepsWhatIsThereAndCanBeRepeated(t *testing.T) {
	shipped, err := policies.FS.ReadFile("checks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	const gemm = "gemm_tflops: {warn_below: 2, fail_below: 1}"
	fleet := []nodes{in("a", 3), in("b", 2, l40s), in("c", 1, deadRail)}
	for name, file := range map[string]string{
		"shipped":        string(shipped),
		"empty":          "",
		"only comments":  "# one\n\n# two",
		"no list":        "# one\nskip: [health] # two\n\n# three\n",
		"an empty list":  "# one\nskus: [] # two\n\n# three\nskip: []\n",
		"no value":       "skus: # one\n# two\nskip: []\n",
		"markers":        "---\nskip: [] # one\n...\n",
		"Windows":        "\ufeff# one\r\nskus:\r\n  # two\r\n  - {name: Mine, nodes: 'a[1-2]', " + gemm + "} # three\r\n\r\nskip: []\r\n",
		"JSON":           `{"skip": [], "skus": [{"name": "Mine", "default": true, "gpus": 8, ` + gemm + `}]}`,
		"indented":       "  # one\n  skip: []\n  skus: []\n",
		"an old default": "skus:\n- name: H100 # one\n  default: true\n  gpus: 8\n  ib_ports: 8\n  " + gemm + "\n# two\n",
		"two kinds":      "skus:\n- {name: Mine, nodes: 'a[1-3],b[1-2]', gpus: 8, " + gemm + "}\n",
		"capitals":       "SKUs:\n- {Name: Mine, Nodes: 'a[1-3],b[1-2]', GPUs: 8, " + gemm + "}\n",
		"an anchor":      "skus:\n- &x {name: Other, nodes: z, " + gemm + "}\n- {<<: *x, name: Mine, nodes: a1}\n",
	} {
		t.Run(name, func(t *testing.T) {
			edited, _ := write(t, file, fleet...)
			checks := load(t, edited)
			for node, want := range map[string]string{"a1": "8 GPUs, 8 ports, mlx5_3 at 400", "a3": "8 GPUs, 8 ports, mlx5_3 at 400", "c1": "8 GPUs, 8 ports, mlx5_3 at 400", "b2": "4 GPUs, 0 ports, mlx5_3 at 0"} {
				if got := brief(checks.SKUOf(node, "")); got != want {
					t.Errorf("%s has %s in\n%s", node, got, edited)
				}
			}
			if strings.Contains(file, gemm) && (checks.SKUOf("a1", "").GEMM == nil || checks.SKUOf("b1", "").GEMM != nil) {
				t.Errorf("the written speed is not that of the H100s alone in\n%s", edited)
			}
			for line := range strings.Lines(file) {
				if _, comment, has := strings.Cut(line, "#"); has && strings.Count(edited, "#"+comment) < strings.Count(file, "#"+comment) {
					t.Errorf("the comment %q is lost from\n%s", comment, edited)
				}
			}
			if again, _ := write(t, edited, fleet...); again != edited {
				t.Errorf("a second run makes\n%s\nof\n%s", again, edited)
			}
		})
	}
	edited, _ := write(t, string(shipped), fleet...)
	for line := range strings.Lines(string(shipped)) {
		_, rest, kept := strings.Cut(edited, line)
		if !kept {
			t.Fatalf("the shipped file's line %q has changed", line)
		}
		edited = rest
	}
}

func TestWritingAddsNewNodesAndLeavesWhatIsInDoubt(t *testing.T) {
	first, _ := write(t, "", in("a", 2))
	if grown, _ := write(t, first, in("a", 4)); grown != strings.Replace(first, "a[1-2]", "a[1-4]", 1) {
		t.Errorf("with two more nodes it is\n%s", grown)
	}
	if edited, notes := write(t, first, in("a", 2, halfSize)); edited != first || !strings.Contains(notes, "SKU H100 is left as it is") {
		t.Errorf("a written figure that does not fit gives %q and\n%s", notes, edited)
	}
	if edited, notes := write(t, "", in("a", 1), in("b", 1, deadRail)); load(t, edited).SKUOf("b1", "") != nil || !strings.Contains(notes, "b1 is left out") {
		t.Errorf("a node that may be broken gives %q and\n%s", notes, edited)
	}
	sized, _ := write(t, "", in("a", 2, func(l *step.Layout) { l.VMSize = "Big" }))
	if load(t, sized).SKUOf("new", "Big") == nil {
		t.Errorf("a later VM of the size has no SKU in\n%s", sized)
	}
}
