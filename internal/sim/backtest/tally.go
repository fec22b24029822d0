package backtest

import (
	"cmp"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// unnamedLimit stands for a gate that says wait and names no limit.
const unnamedLimit = "gate"

// tally sums up the core's records, as a subscriber to them could.
type tally struct {
	result        *Result
	keepDecisions bool
	// alertNames are those that the history can resolve, as faults show them.
	alertNames map[string]bool
	// faultyMembers counts the nodes whose alerts fire, by the id of the incident that they are part of.
	faultyMembers map[string]int
	open          map[string]*incident
	drained       map[string]*incident    // by node
	recoveries    map[string]bus.Recovery // the open ones, by id
	issues        map[string]*IssueTotals
	limits        map[string]*LimitTotals
	level         Level
}

type incident struct {
	target string
	// view is its last record's.
	view bus.Incident
	health
	account
}

// account is an incident's share of the totals, as of its last record.
type account struct {
	at                   time.Time
	issue                *IssueTotals
	counted, needsPerson bool
	faults               []string
	// lastAllowed is the place among the decisions, from 1, of the last action that the gate allowed.
	lastAllowed int
	verdict     rules.Verdict
	wait        *LimitTotals

	out, held, stillInService bool
}

func newTally(h *History, keepDecisions bool) *tally {
	t := &tally{
		result:        &Result{Since: h.Since, Until: h.Until, Events: len(h.occurrences), Fates: map[core.Fate]int{}, Outcomes: map[string]int{}},
		keepDecisions: keepDecisions, alertNames: map[string]bool{}, faultyMembers: map[string]int{},
		open: map[string]*incident{}, drained: map[string]*incident{}, issues: map[string]*IssueTotals{}, limits: map[string]*LimitTotals{},
		recoveries: map[string]bus.Recovery{},
	}
	for _, a := range h.alerts {
		t.alertNames[text.Line(a.event.Name, 100)] = true
	}
	for _, frame := range h.frames {
		for _, input := range frame.Inputs {
			for i := 0; input.Delivery != nil && i < len(input.Delivery.Events); i++ {
				t.alertNames[text.Line(input.Delivery.Events[i].Name, 100)] = true
			}
		}
	}
	return t
}

func (t *tally) count(fates map[core.Fate]int) {
	for fate, n := range fates {
		t.result.Fates[fate] += n
	}
}

func (t *tally) resize(now time.Time, nodes, limit int) {
	t.result.Nodes, t.level.Limit = max(t.result.Nodes, nodes), limit
	t.plot(now)
}

func (t *tally) take(now time.Time, c *bus.Change) *incident {
	inc := t.open[c.ID]
	if inc == nil {
		inc = &incident{target: c.Target(), account: account{at: now}}
		t.open[c.ID] = inc
	}
	t.accrue(inc, now)
	inc.issue = entryOf(t.issues, c.Issue)
	if !inc.counted && len(c.Faults) > 0 {
		inc.counted = true
		inc.issue.Incidents++
	}
	t.takeHealth(now, inc, c)
	t.takeEntries(inc, c)
	t.takeState(inc, c)
	inc.view = c.Incident
	t.plot(now)
	if c.State == bus.Closed {
		delete(t.open, c.ID)
	}
	if c.State == bus.Closed && inc.counted {
		t.result.Outcomes[c.Outcome]++
	}
	return inc
}

func entryOf[T any](all map[string]*T, name string) *T {
	if all[name] == nil {
		all[name] = new(T)
	}
	return all[name]
}

// accrue adds to the totals the time since the incident's last record.
func (t *tally) accrue(inc *incident, now time.Time) {
	hours := now.Sub(inc.at).Hours()
	inc.at = now
	if inc.out {
		inc.issue.NodeHoursLost += hours
	}
	if inc.wait != nil {
		inc.wait.Hours += hours
	}
	if inc.stillInService {
		inc.wait.FaultyHoursInService += hours
	}
}

func (t *tally) takeEntries(inc *incident, c *bus.Change) {
	if t.keepDecisions {
		t.result.Decisions = appendDecisions(t.result.Decisions, inc, c)
	}
	for _, entry := range c.Entries {
		switch {
		case entry.Kind == bus.KindGate:
			if inc.verdict = rules.Verdict(entry.Verdict); inc.verdict == rules.Approval && !c.Observed {
				t.result.Approvals++
			}
		case entry.Kind == bus.KindAction && entry.Step == step.Reboot && (entry.Verdict == string(step.Pass) || entry.Verdict == string(step.Fail)):
			inc.issue.Reboots++
		case entry.Kind == bus.KindState && entry.Verdict == string(bus.Attention) && !inc.needsPerson:
			inc.needsPerson = true
			t.result.Attention++
		}
	}
}

func (t *tally) takeState(inc *incident, c *bus.Change) {
	open := c.State != bus.Closed
	if c.Report != "" && c.Report != inc.view.Report {
		inc.issue.Replacements++
	}

	var wait *LimitTotals
	if open && !c.Observed && c.Action != "" && inc.verdict == rules.Wait {
		wait = entryOf(t.limits, cmp.Or(c.Limit, unnamedLimit))
	}
	if wait != nil && (wait != inc.wait || c.Action != inc.view.Action) {
		wait.Waits++
	}
	out := open && c.Drained && c.Node != ""
	held := out && c.Report == ""
	stillInService := wait != nil && c.Action == step.Drain && !c.Drained && inc.firing
	if out && !inc.out {
		inc.issue.Drains++
		t.drained[c.Node] = inc
	} else if !out && t.drained[c.Node] == inc {
		delete(t.drained, c.Node)
	}
	t.level.OutOfService += change(inc.out, out)
	t.level.Held += change(inc.held, held)
	t.level.HeldBack += change(inc.stillInService, stillInService)
	inc.wait = wait
	inc.out = out
	inc.held = held
	inc.stillInService = stillInService
}

func change(was, is bool) int {
	switch {
	case was == is:
		return 0
	case is:
		return 1
	}
	return -1
}

// plot keeps the level that each moment ends with. The order of the steps within one is an accident.
func (t *tally) plot(now time.Time) {
	levels := t.result.Levels
	if n := len(levels); n > 0 && levels[n-1].At.Equal(now) {
		levels = levels[:n-1]
	}
	if n := len(levels); n > 0 {
		t.level.At = levels[n-1].At
		if t.level == levels[n-1] {
			t.result.Levels = levels
			return
		}
	}
	t.level.At = now
	levels = append(levels, t.level)
	t.result.Levels = levels
}
