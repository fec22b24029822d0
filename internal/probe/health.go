package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.Health, Needs: needsOf(healthCommand)}, probe{check: (*visit).health})
}

type healthMemo struct {
	// Asked is set once a restart was wanted. Restart keeps its verdict, which a request carries only once.
	Asked   bool         `json:"asked,omitempty"`
	Restart step.Verdict `json:"restart,omitempty"`
}

func (v *visit) health(ctx context.Context) step.Result {
	memo, err := step.Recall[healthMemo](v.req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	if memo.Asked {
		memo.Restart = cmp.Or(memo.Restart, v.req.Wanted)
	}
	result := v.judgeHealth(ctx, memo)
	memo.Asked = memo.Asked || result.Wants != ""
	if memo.Asked {
		result.Memo = step.Memo(memo)
	}
	return result
}

func (v *visit) judgeHealth(ctx context.Context, memo healthMemo) step.Result {
	report, settled, _ := v.readHealth(ctx)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	if errs := report.with("Error"); len(errs) > 0 {
		return v.judgeHealthErrors(ctx, errs, memo)
	}
	// A module that could not start is just left out, and the rest then looks healthy.
	if noGPUs := v.sku.GPUs != nil && *v.sku.GPUs == 0; !noGPUs && !report.hasModule("gpu") {
		return v.unlessBooting(step.Resultf(step.Unknown, "healthagent reports no error, but its gpu module is not running"))
	}
	if wait := v.req.RebootedAt.Add(v.req.Checks.HealthagentSettle).Sub(v.req.Now); !v.req.RebootedAt.IsZero() && wait > 0 {
		return step.Result{Verdict: step.Again, After: wait, Summary: "healthagent starts out at OK, and has not had time to look since the reboot"}
	}
	if warnings := report.with("Warning"); len(warnings) > 0 {
		return step.Resultf(step.Pass, "healthagent reports no error, and %s: %s", text.Count(len(warnings), "warning"), list(describe(warnings)))
	}
	return step.Resultf(step.Pass, "healthagent reports no error in %s", text.Count(len(report), "check"))
}

func (v *visit) judgeHealthErrors(ctx context.Context, errs healthReport, memo healthMemo) step.Result {
	stand, settled := v.standing(ctx, errs)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	stale := "healthagent reports " + list(describe(errs)) + ", which a direct look contradicts"
	switch {
	case len(stand) > 0:
		result := step.Failf(v.blameOfAll(ctx, stand), "healthagent reports %s", list(describe(stand)))
		if slices.ContainsFunc(stand, func(e healthEntry) bool { return e.module != "network" && e.module != "systemd" }) {
			return result
		}
		result = v.unlessBooting(result) // links train, and services start
		onlyUnits := !slices.ContainsFunc(stand, func(e healthEntry) bool { return e.module != "systemd" })
		if onlyUnits && result.Verdict == step.Fail && !v.req.RebootedAt.IsZero() {
			return step.Impossible("%s, which a reboot has not mended and new hardware would not", result.Summary)
		}
		return result
	case memo.Restart == step.Pass:
		return v.unlessBooting(step.Failf(step.BlameSoftware, "healthagent still reports %s after its restart", list(describe(errs))))
	case memo.Asked || slices.Contains(v.req.Checks.Skip, step.RestartHealthagent):
		// An error that is known to be stale is no ground for a reboot.
		return step.Resultf(step.Unknown, "%s, and it was not restarted", stale)
	}
	return step.Result{Verdict: step.Again, Wants: step.RestartHealthagent, Blame: step.BlameSoftware, Summary: stale + ", so it needs a restart"}
}
