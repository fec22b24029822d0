package examples

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/sim/scenario"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// install lays the example over the default policy, as its reader is told to.
func install(t *testing.T, example string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "policies"), policies.FS); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(filepath.Join(dir, config.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestScratchScenariosPass(t *testing.T) { playExample(t, "scratch-disk", "scratch") }

// playExample plays the default policy's scenarios and the example's own, which have the word in their names.
func playExample(t *testing.T, example, word string) {
	t.Helper()
	c := install(t, example)
	files, options := server.PolicyFiles(c.PolicyDir, c)
	playScenarios(t, files, options, word)
}

func playScenarios(t *testing.T, files fs.FS, options rules.Options, word string) {
	t.Helper()
	suite, err := scenario.NewSuite(files, options)
	if err != nil {
		t.Fatal(err)
	}
	scenarios, err := suite.Own()
	if err != nil {
		t.Fatal(err)
	}
	own := 0
	for _, s := range scenarios {
		if failures := s.Run().Failures; len(failures) > 0 {
			t.Errorf("%s: %v", s.Name, failures)
		}
		own += strings.Count(s.Name, word)
	}
	if own == 0 {
		t.Error("the example's scenarios were not found")
	}
}

func TestScratchScriptsGiveTheirVerdicts(t *testing.T) {
	responders, err := server.NewResponders(install(t, "scratch-disk"))
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, c := range []struct {
		step, ssh string
		want      step.Verdict
	}{
		{"scratch-free", `printf 'Use%%\n 90%%\n'`, step.Pass},
		{"scratch-free", `printf 'Use%%\n 97%%\n'`, step.Fail},
		{"scratch-free", "exit 255", step.Unknown},
		{"scratch-clean", `[ "$3" = gpu-1 ]`, step.Pass},
		{"scratch-clean", "exit 255", step.Unknown},
	} {
		if err := os.WriteFile(filepath.Join(bin, "ssh"), []byte("#!/bin/sh\n"+c.ssh+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		got := responders.Commands[c.step](t.Context(), step.Request{Step: c.step, Node: "gpu-1", With: map[string]string{"max_percent": "90"}})
		if got.Verdict != c.want {
			t.Errorf("%s with an ssh that does %q: got %s (%s), want %s", c.step, c.ssh, got.Verdict, got.Summary, c.want)
		}
	}
}
