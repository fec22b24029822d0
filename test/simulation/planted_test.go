//go:build planted

package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// bugVariable names the bug that is turned on.
const bugVariable = "NODEMEND_PLANTED_BUG"

func buildPlanted(t *testing.T) (program string) {
	sources, dir := plantedSources(t), t.TempDir()
	for _, path := range slices.Collect(maps.Keys(sources)) {
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "planted_bug.go")] = fmt.Sprintf("package %s\n\nimport \"os\"\n\nvar plantedBug = os.Getenv(%q)\n", filepath.Base(folder), bugVariable)
	}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replace := map[string]string{}
	for path, text := range sources {
		replace[path] = write(fmt.Sprintf("%d.go", len(replace)), []byte(text))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	program = filepath.Join(dir, "planted.test")
	// The empty -tags keeps this test out of the program.
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", program, "-tags=", "-vet=off", "-overlay", write("overlay.json", overlay), ".")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func TestEachPlantedBugIsCaughtByItsRule(t *testing.T) {
	program := buildPlanted(t)
	for _, p := range plants {
		t.Run(p.name, func(t *testing.T) {
			seeds := exec.CommandContext(t.Context(), program, "-test.run", "^TestSeeds$", "-seeds", "1000", "-until", string(p.breaks))
			seeds.Env = append(os.Environ(), bugVariable+"="+p.name)
			output, _ := seeds.CombinedOutput() // it is meant to fail
			caught := regexp.MustCompile(`seed \d+ breaks ` + regexp.QuoteMeta(string(p.breaks)) + `.*`).Find(output)
			if caught == nil {
				t.Fatalf("1,000 seeds do not break %s:\n%s", p.breaks, output)
			}
			t.Logf("%s", caught)
		})
	}
}
