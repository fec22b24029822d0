package probe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the results that many steps give.

// couldNot is the result of a step that got err from the Host while it ran what.
func (v *visit) couldNot(what string, err error) step.Result {
	var missing MissingError
	switch {
	case errors.As(err, &missing) && v.req.Step != step.Identity:
		return step.Impossible("%v: install it, or add %s to skip in checks.yaml", missing, v.req.Step)
	case errors.Is(err, ErrRefused):
		return step.Impossible("the node refuses `%s`: allow it in sudoers, with NOPASSWD", what)
	case NeverRan(err):
		return step.Impossible("%v", err)
	case errors.Is(err, ErrUnreachable):
		return step.Result{Verdict: step.Unknown, Summary: err.Error(), Unreachable: true}
	}
	return step.Resultf(step.Unknown, "`%s` gave no answer: %v", what, err)
}

// unfamiliar is the result of output from which nothing can be concluded.
func unfamiliar(c Command, out Output) step.Result {
	switch {
	case out.Text() == "":
		return step.Resultf(step.Unknown, "`%s` printed nothing (exit %d)", c, out.Exit)
	case out.Exit != 0:
		return step.Resultf(step.Unknown, "`%s` ended with exit %d: %s", c, out.Exit, text.Line(out.Text(), 160))
	}
	return step.Resultf(step.Unknown, "the output of `%s` is cut short or unfamiliar", c)
}

// noBaseline is the result of a check that saw no fault, and cannot tell whether it saw everything.
func (v *visit) noBaseline(seen, key string) step.Result {
	where := fmt.Sprintf("add an entry to skus in checks.yaml with %s and nodes: [%s]", key, v.req.Node)
	if size := v.req.Incident.Identity.VMSize; size != "" {
		where = fmt.Sprintf("add an entry to skus in checks.yaml with %s and vm_sizes: [%s]", key, size)
	}
	if v.sku.Name != "" {
		where = fmt.Sprintf("set %s for SKU %s in checks.yaml", key, v.sku.Name)
	}
	return step.Impossible("%s, but the node has no baseline: %s, or add %s to skip", seen, where, v.req.Step)
}

// wrongBaseline is the result of a node that differs from its baseline in a way that no fault explains.
func (v *visit) wrongBaseline(seen, key string) step.Result {
	return step.Impossible("%s, which does not fit SKU %s: correct its %s in checks.yaml", seen, v.sku.Name, key)
}

// notInPolicy is the result of a check whose section of checks.yaml is missing.
func (v *visit) notInPolicy(key string) *step.Result {
	return new(step.Impossible("checks.yaml has no %s: set it, or add %s to skip", key, v.req.Step))
}

// nothingToCheck passes a check of something that the node does not have, which clears no alert.
func nothingToCheck(format string, args ...any) step.Result {
	r := step.Resultf(step.Pass, format, args...)
	r.Blind = r.Summary
	return r
}

// unlessBooting puts off a bad result while what it is about may still be starting.
func (v *visit) unlessBooting(r step.Result) step.Result {
	booting := !v.req.RebootedAt.IsZero() && v.req.Now.Before(v.req.RebootedAt.Add(v.req.Checks.BootSettle))
	if !booting || r.Permanent || (r.Verdict != step.Fail && r.Verdict != step.Unknown) {
		return r
	}
	return step.Result{Verdict: step.Again, After: bootRecheck, Memo: r.Memo, Summary: "the node is still starting: " + r.Summary}
}

// list joins findings for a summary, and keeps it short.
func list(items []string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:most], "; "), len(items)-most)
	}
	return strings.Join(items, "; ")
}

func describe[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}
