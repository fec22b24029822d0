package backtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Decision is one thing that the policy decided.
type Decision struct {
	At     time.Time `json:"at"`
	Target string    `json:"target"`
	// What is the decision in a few words that hold no counts, so that two runs can be compared by it.
	What string `json:"what"`
	// Why is the timeline's text.
	Why string `json:"why"`

	openedAt time.Time
	// action is set if this decision allows one on a node.
	action string
	// holdsBack is set for a wait, and unused while the allowed action has not begun.
	holdsBack, unused bool
}

// appendDecisions picks a change's new faults, the gate's verdicts, the undrain, the calls for a
// person and the end.
func appendDecisions(decisions []Decision, inc *incident, c *bus.Change) []Decision {
	add := func(what, why string) {
		decisions = append(decisions, Decision{At: c.UpdatedAt, Target: inc.target, What: what, Why: why, openedAt: c.OpenedAt})
	}
	for _, f := range c.Faults {
		if slices.Contains(inc.faults, f.Issue) {
			continue
		}
		why := "raised by " + f.Alert
		inc.faults = append(inc.faults, f.Issue)
		if f.Rule != "" {
			why += " and the rule " + f.Rule
		}
		add(fmt.Sprintf("fault %s (playbook %s)", f.Issue, f.Playbook), why)
	}
	used := func(action string) {
		if inc.lastAllowed > 0 && decisions[inc.lastAllowed-1].action == action {
			decisions[inc.lastAllowed-1].unused = false
		}
	}
	if c.Report != "" && c.Report != inc.view.Report {
		used(step.Replace)
	}
	for _, entry := range c.Entries {
		if entry.Kind == bus.KindAction {
			used(entry.Step)
		}
		switch {
		case entry.Kind == bus.KindGate:
			add(gateWords(entry, c), entry.Text)
			last := &decisions[len(decisions)-1]
			last.holdsBack = entry.Verdict != string(rules.Allow)
			if !last.holdsBack && c.Node != "" && entry.Step != step.BorrowNodes {
				last.action, last.unused, inc.lastAllowed = entry.Step, true, len(decisions)
			}
		case entry.Kind == bus.KindAction && entry.Step == step.Undrain && entry.Verdict == string(step.Pass):
			add(step.Undrain, entry.Text)
		case entry.Kind == bus.KindState && entry.Verdict == string(bus.Attention):
			add("ask a person", entry.Text)
			decisions[len(decisions)-1].holdsBack = true
		case entry.Kind == bus.KindState && entry.Verdict == string(bus.Closed):
			add("close as "+c.Outcome, entry.Text)
		}
	}
	return decisions
}

func gateWords(entry bus.Entry, c *bus.Change) string {
	does, waits, needs, is := "", " waits", " needs", " is"
	if c.Observed {
		does, waits, needs, is = "would ", " would wait", " would need", " would be"
		if !slices.Contains([]string{step.Drain, step.Reboot, step.Replace}, entry.Step) {
			does = "would run "
		}
	}
	switch rules.Verdict(entry.Verdict) {
	case rules.Allow:
		return does + entry.Step
	case rules.Wait:
		if c.Limit != "" {
			return entry.Step + waits + " at " + c.Limit
		}
		return entry.Step + waits
	case rules.Approval:
		return entry.Step + needs + " an approval"
	case rules.Observe:
		return entry.Step + " is only observed"
	}
	return entry.Step + is + " denied"
}

// noteArguments adds to the decision that allowed a remedy the arguments that it was then called with.
func (t *tally) noteArguments(calls []step.Request) {
	for i := range calls {
		call := &calls[i]
		if !call.Action || len(call.With) == 0 || call.Step == step.Drain {
			continue
		}
		inc := t.open[call.Incident.ID]
		if inc == nil || inc.lastAllowed == 0 || t.result.Decisions[inc.lastAllowed-1].What != call.Step {
			continue
		}
		var arguments []string
		for _, name := range slices.Sorted(maps.Keys(call.With)) {
			arguments = append(arguments, name+" "+call.With[name])
		}
		t.result.Decisions[inc.lastAllowed-1].What += " (" + strings.Join(arguments, "; ") + ")"
	}
}

// condensed leaves out the back and forth at a limit: an allowed action that never began, and a wait that comes again.
func condensed(decisions []Decision) []Decision {
	kept := []Decision{}
	for i, d := range decisions {
		repeated := false
		for k := len(kept) - 1; d.holdsBack && k >= 0 && kept[k].holdsBack; k-- {
			repeated = repeated || kept[k].What == d.What
		}
		if !repeated && (!d.unused || i == len(decisions)-1) {
			kept = append(kept, d)
		}
	}
	return kept
}
