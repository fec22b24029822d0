package prometheus

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// ruleTest is one of promtool's: the alerts of a name that fire at some time.
type ruleTest struct {
	Alertname string
	Alerts    []struct {
		Labels map[string]string `yaml:"exp_labels"`
	} `yaml:"exp_alerts"`
}

func glob(t *testing.T, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if len(found) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		names = append(names, found...)
	}
	return names
}

func ruleFiles(t *testing.T) []string {
	return glob(t, "rules/*.yml", "../../examples/crusoe/notices.yml")
}

func testFiles(t *testing.T) []string {
	return glob(t, "tests/*.yml", "../../examples/crusoe/notices_test.yml")
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readYAML[T any](t *testing.T, name string) (content T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, name)), &content); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return content
}

func readRules(t *testing.T, names ...string) (all []Rule) {
	for _, name := range names {
		for _, group := range readYAML[struct{ Groups []struct{ Rules []Rule } }](t, name).Groups {
			all = append(all, group.Rules...)
		}
	}
	return all
}

func readTests(t *testing.T, names ...string) (all []ruleTest) {
	type file struct {
		Tests []struct {
			Alerts []ruleTest `yaml:"alert_rule_test"`
		}
	}
	for _, name := range names {
		for _, test := range readYAML[file](t, name).Tests {
			all = append(all, test.Alerts...)
		}
	}
	return all
}

// firedAlerts gives the labels of every alert that promtool's tests see firing.
func firedAlerts(t *testing.T) (fired []map[string]string) {
	for _, test := range readTests(t, testFiles(t)...) {
		for _, alert := range test.Alerts {
			labels := maps.Clone(alert.Labels)
			labels["alertname"] = test.Alertname
			fired = append(fired, labels)
		}
	}
	return fired
}

// selectors gives each metric with the prefix that the rules read, and the labels that they select it by.
func selectors(t *testing.T, prefix string) map[string][]string {
	selector := regexp.MustCompile(`[^"\w](` + prefix + `\w+)(\{[^}]*\})?`)
	matcher := regexp.MustCompile(`(\w+)[=!]~?"`)
	found := map[string][]string{}
	for _, r := range readRules(t, ruleFiles(t)...) {
		for _, match := range selector.FindAllStringSubmatch(" "+r.Expr, -1) {
			labels := found[match[1]]
			for _, label := range matcher.FindAllStringSubmatch(match[2], -1) {
				labels = append(labels, label[1])
			}
			found[match[1]] = labels
		}
	}
	delete(found, "slurm_node") // a label
	if len(found) == 0 {
		t.Fatalf("no rule reads %s*", prefix)
	}
	return found
}

func defaultPolicy(t *testing.T) *rules.Policy {
	t.Helper()
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestEveryRuleIsTestedFiringAndNot(t *testing.T) {
	tests := testFiles(t)
	if len(tests) != len(ruleFiles(t)) {
		t.Fatal("each file of rules needs one of tests, with the same name")
	}
	for i, name := range ruleFiles(t) {
		for _, r := range readRules(t, name) {
			var fires, quiet bool
			for _, test := range readTests(t, tests[i]) {
				quiet = quiet || test.Alertname == r.Alert && len(test.Alerts) == 0
				for _, alert := range test.Alerts {
					fires = fires || test.Alertname == r.Alert && alert.Labels["cause"] == r.Labels["cause"]
				}
			}
			if r.Alert != "" && (!fires || !quiet) {
				t.Errorf("%s: %s %v is seen firing: %t, and not firing: %t", tests[i], r.Alert, r.Labels, fires, quiet)
			}
		}
	}
}

func TestAFaultNamesItsNodeAndHasAPlaybookAndANoticeHasNeither(t *testing.T) {
	policy := defaultPolicy(t)
	index := cluster.NewIndex([]cluster.Node{{Name: "gpu-1"}, {Name: "gpu-2"}, {Name: "gpu-3"}, {Name: "gpu-4"}})
	for _, labels := range firedAlerts(t) {
		event := bus.Event{Name: labels["alertname"], Labels: labels}
		event.Node = index.Resolve(event, cluster.DefaultNodeLabels())
		match, err := policy.Match(rules.Subject{Event: event})
		if err != nil {
			t.Fatal(err)
		}
		if isFault := labels["nodemend"] == "fault"; isFault != (event.Node != "") || isFault != (match != nil) {
			t.Errorf("%v names the node %q, and matches a rule of the policy: %t", labels, event.Node, match != nil)
		}
	}
}

func TestTheXidsLeftOutAreThePolicysHarmlessOnes(t *testing.T) {
	var harmless []string
	for _, xid := range readYAML[struct {
		Xids map[string][]int `yaml:"xids"`
	}](t, "../../policies/checks.yaml").Xids["harmless"] {
		harmless = append(harmless, strconv.Itoa(xid))
	}
	expr := readFile(t, "rules/gpu.yml")
	for _, want := range []string{"> 0 != " + strings.Join(harmless, " != ") + ")", `"|0|` + strings.Join(harmless, "|") + `"`} {
		if !strings.Contains(strings.Join(strings.Fields(expr), " "), want) {
			t.Errorf("%s is missing from gpu.yml", want)
		}
	}
}

func TestEachDCGMFieldIsADefaultOneOrInTheCountersFile(t *testing.T) {
	defaults := []string{"DCGM_FI_DEV_XID_ERRORS", "DCGM_FI_DEV_ROW_REMAP_FAILURE", "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_POWER_USAGE", "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION"}
	counters := readFile(t, "dcgm-counters.csv")
	for name := range selectors(t, "DCGM_") {
		if slices.Contains(defaults, name) == strings.Contains(counters, name) {
			t.Errorf("%s must be either a default field or in dcgm-counters.csv", name)
		}
	}
}

func TestTheManualHasEveryAlert(t *testing.T) {
	manual := readFile(t, "../../docs/start/prometheus.md") + readFile(t, "../../examples/crusoe/README.md")
	for _, r := range readRules(t, ruleFiles(t)...) {
		for _, word := range []string{r.Alert, r.Labels["cause"]} {
			if word != "" && !strings.Contains(manual, "`"+word+"`") {
				t.Errorf("the manual lacks %s", word)
			}
		}
	}
}
