package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// Report is what one run of the checks came to.
type Report struct {
	Node string `json:"node"`
	// Verdict is fail if any check's is, and pass only if every check's is.
	Verdict step.Verdict  `json:"verdict"`
	Checks  []CheckResult `json:"checks"`
	// Drain says what came of the wish to drain the node.
	Drain string `json:"drain,omitempty"`
}

// CheckResult is one check's part of a [Report]. Its verdict is pass, fail or unknown.
type CheckResult struct {
	Name     string         `json:"name"`
	Verdict  step.Verdict   `json:"verdict"`
	Summary  string         `json:"summary"`
	Evidence []bus.Evidence `json:"evidence,omitempty"`
}

// quickChecks gives the checks that only read, may run beside jobs, and reach their verdict in one call.
func quickChecks() (names []string) {
	for _, d := range step.Definitions() {
		if d.IsProbe(step.OnNode) && d.ReadsOnly() && !d.Internal && !d.Slow && d.NoWatch == nil {
			names = append(names, d.Name)
		}
	}
	return append(names, step.Mounts)
}

// Check runs the named checks side by side, or with no names, all that the baselines do not skip.
// One that outlasts ctx is unknown.
func Check(ctx context.Context, c *Config, names []string) (Report, error) {
	known, checks := quickChecks(), c.checks(c.cachedChecks())
	for _, name := range names {
		if !slices.Contains(known, name) {
			return Report{}, fmt.Errorf("%.40q is not a check that only reads%s", name, yamlfile.Suggest(name, known))
		}
	}
	chosen := slices.DeleteFunc(known, func(name string) bool {
		if len(names) == 0 {
			return slices.Contains(checks.Skip, name) || (name == step.Mounts && len(watchedMounts(checks)) == 0)
		}
		return !slices.Contains(names, name)
	})
	booted, err := readBootTime()
	if err != nil {
		return Report{}, err
	}
	report := Report{Node: c.Node, Verdict: step.Unknown, Checks: make([]CheckResult, len(chosen))}
	host, now := c.probes(), time.Now()
	var wg sync.WaitGroup
	for i, name := range chosen {
		req := step.Request{Step: name, Node: c.Node, Now: now, StartedAt: now, RebootedAt: booted, Checks: checks}
		req.Incident.Observed = name == step.Mounts // so that it only reads
		wg.Go(func() { report.Checks[i] = conclude(req, host.Run(ctx, req)) })
	}
	wg.Wait()
	switch {
	case len(report.with(step.Fail)) > 0:
		report.Verdict = step.Fail
	case len(chosen) > 0 && len(report.with(step.Unknown)) == 0:
		report.Verdict = step.Pass
	}
	return report, nil
}

func conclude(req step.Request, r step.Result) CheckResult {
	result := CheckResult{Name: req.Step, Verdict: r.Verdict, Summary: r.Summary, Evidence: r.Evidence}
	switch {
	case r.Unreachable:
		result.Summary = "the check did not end in time, or host_command failed: " + r.Summary
	case r.Verdict != step.Pass && r.Verdict != step.Fail:
		result.Verdict = step.Unknown
	case req.Step == step.Mounts && len(req.Checks.Storage.Mounts) == 0:
		result.Verdict = step.Unknown
		result.Summary = "nodemend has sent this node no mounts: they come from checks.yaml, while `run` is connected"
	// Otherwise a bug in a user's program would drain the node.
	case r.Verdict == step.Fail && req.Step == step.Xids && req.Checks.HarmlessXids == nil:
		result.Verdict = step.Unknown
		result.Summary += "; set baseline.harmless_xids to tell a fault from an application's Xid"
	}
	return result
}

func (r Report) with(verdict step.Verdict) (names []string) {
	for _, check := range r.Checks {
		if check.Verdict == verdict {
			names = append(names, check.Name)
		}
	}
	return names
}
