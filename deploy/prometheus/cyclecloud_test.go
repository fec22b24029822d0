//go:build samples

package prometheus

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type promtoolFile struct {
	RuleFiles []string `yaml:"rule_files"`
	Tests     []struct {
		Name, Interval string
		Series         []struct{ Series, Values string } `yaml:"input_series"`
		Alerts         []struct {
			EvalTime  string `yaml:"eval_time"`
			Alertname string
			Expected  []expectedAlert `yaml:"exp_alerts"`
		} `yaml:"alert_rule_test"`
	}
}

type expectedAlert struct {
	Labels      map[string]string `yaml:"exp_labels"`
	Annotations map[string]string `yaml:"exp_annotations"`
}

func keptByCycleCloud(t *testing.T) *regexp.Regexp {
	type config struct {
		Scrapes []struct {
			Relabel []struct{ Regex string } `yaml:"metric_relabel_configs"`
		} `yaml:"scrape_configs"`
	}
	name := filepath.Join(os.Getenv("NODEMEND_SAMPLES"), "gpu-fleet/cyclecloud-node_exporter.yml")
	return regexp.MustCompile("^(" + readYAML[config](t, name).Scrapes[0].Relabel[0].Regex + ")$")
}

// Each test of host.yml runs again with only the series that CycleCloud keeps. It must give the same
// alerts, less those of the rules that doctor would name.
func TestTheHostRulesFireOnWhatCycleCloudKeepsOrAreNamed(t *testing.T) {
	kept := keptByCycleCloud(t)
	silent, err := SilentRules(kept.MatchString)
	if err != nil {
		t.Fatal(err)
	}
	isSilent := func(name string) bool {
		return slices.ContainsFunc(silent, func(s Silent) bool { return s.File == "host.yml" && s.String() == name })
	}
	for _, name := range []string{"IBPortDown", "IBPortFlapping", "StorageUnhealthy (not_mounted)", "StorageUnhealthy (full)"} {
		if isSilent(name) {
			t.Errorf("%s cannot fire", name)
		}
	}

	file := readYAML[promtoolFile](t, "tests/host.yml")
	if file.RuleFiles[0], err = filepath.Abs("rules/host.yml"); err != nil {
		t.Fatal(err)
	}
	for i := range file.Tests {
		test := &file.Tests[i]
		test.Series = slices.DeleteFunc(test.Series, func(s struct{ Series, Values string }) bool {
			metric, _, _ := strings.Cut(s.Series, "{")
			return !kept.MatchString(metric)
		})
		for j := range test.Alerts {
			at := &test.Alerts[j]
			at.Expected = slices.DeleteFunc(at.Expected, func(a expectedAlert) bool {
				// CycleCloud keeps no count of inodes.
				inodes := a.Labels["instance"] == "gpu-4:9100" && a.Labels["mountpoint"] == "/home"
				return inodes || isSilent(Rule{Alert: at.Alertname, Labels: a.Labels}.String())
			})
		}
	}
	data, err := yaml.Marshal(file)
	if err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(t.TempDir(), "cyclecloud.yml")
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", name).CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}
