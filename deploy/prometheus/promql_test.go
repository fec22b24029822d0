package prometheus

import (
	"regexp"
	"strings"
	"testing"
)

func TestAnExpressionLacksOnlyTheMetricsThatItCannotDoWithout(t *testing.T) {
	onlyHere := func(metric string) []string {
		if metric == "here" {
			return nil
		}
		return []string{metric}
	}
	for expr, want := range map[string]string{
		`max by (node) (here{a="b or c"} > 0)`:                "",
		`a or here`:                                           "",
		`a / b or c`:                                          "c",
		`here unless on (node) a and b`:                       "b",
		`here and (a or rate(here[5m]))`:                      "",
		`(a or here) and time() - b > 3 * 3600 and b`:         "b",
		`absent(a{job="x"})`:                                  "",
		`count_values by (gpu) ("xid", (a == bool 5)[3h:1m])`: "a",
	} {
		if got := strings.Join(missingMetrics(expr, onlyHere), " "); got != want {
			t.Errorf("%s lacks %q, want %q", expr, got, want)
		}
	}
}

func TestEveryShippedRuleIsReadForItsMetrics(t *testing.T) {
	exported := regexp.MustCompile(`^(up$|(DCGM|node|kube|slurm|nodemend|process)_)`)
	silent, err := SilentRules(exported.MatchString)
	if err != nil || len(silent) > 0 {
		t.Fatalf("with every exporter, these are silent: %+v, %v", silent, err)
	}
	silent, err = SilentRules(func(string) bool { return false })
	// NodemendNotScraped fires on an absence.
	if want := strings.Count(readFiles(t, glob(t, "rules/*.yml")), "- alert:") - 1; err != nil || len(silent) != want {
		t.Fatalf("with no metric, %d are silent, want %d: %v", len(silent), want, err)
	}
}

func readFiles(t *testing.T, names []string) (all string) {
	for _, name := range names {
		all += readFile(t, name)
	}
	return all
}
