package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// A case is a hardware report or a ticket, from its filing to the return. The step that filed it follows it.
// This file keeps the incident's list of reports up to date with what that step says.

const (
	maxReportName = 200
	// maxReports bounds an incident's list of reports, whatever a provider or a person does.
	maxReports = 32
)

// openCase is what the core knows of the case that a call follows.
type openCase struct {
	// Ticket is set if only a person's word ends it.
	Ticket bool `json:"ticket,omitempty"`
	// Repaired is set if a person has said that the repair is done, and the checks have not yet shown otherwise.
	Repaired bool `json:"repaired,omitempty"`
	// Proven is set while the provider says that the repair is done.
	Proven bool `json:"proven,omitempty"`
	// Concern is what a person should know of it.
	Concern string `json:"concern,omitempty"`
}

// repaired is Case.Repaired, for a call that may be nil.
func (cl *call) repaired() bool { return cl != nil && cl.Case != nil && cl.Case.Repaired }

// proven is Case.Proven, for a call that may be nil.
func (cl *call) proven() bool { return cl != nil && cl.Case != nil && cl.Case.Proven }

// takeReport follows each answer that names a report.
func (c *Core) takeReport(inc *incident, cl *call, r step.Result) {
	if name := text.Line(r.Report, maxReportName); inc.view.Report != name {
		c.endReport(inc, func(old *bus.Report) { old.Void = true })
		inc.view.Report, inc.evidence.SeenStart = name, c.nodeOf(inc).SlurmdStart
		report := bus.Report{Name: name, Host: inc.view.Identity.PhysicalHost, At: c.clock.Now}
		inc.view.Reports = lists.Last(append(slices.Clip(inc.view.Reports), report), maxReports)
		c.save(inc)
	}
	if cl.Case == nil {
		cl.Case = &openCase{Ticket: r.Ticket}
		inc.lead().Ladder.Checks = inc.lead().rung().Verify
		c.save(inc)
	}
	if status := text.Line(r.Status, maxReportName); status != "" && status != inc.lastReport().Status {
		c.changeReport(inc, func(open *bus.Report) { open.Status = status })
	}
	if concern := text.Line(r.Concern, maxSummary); concern != cl.Case.Concern {
		cl.Case.Concern = concern
		c.save(inc)
	}
	if r.Repaired != cl.Case.Proven {
		cl.Case.Proven = r.Repaired
		inc.live.hostWatch = hostWatch{}
		inc.lookAtHostAgain()
		c.save(inc)
	}
}

func (inc *incident) lastReport() bus.Report {
	if n := len(inc.view.Reports); n > 0 {
		return inc.view.Reports[n-1]
	}
	return bus.Report{}
}

func cameBack(r bus.Report) bool { return !r.EndedAt.IsZero() && !r.Void }

// changeReport edits the last report in a new list, since published incidents share the old one.
func (c *Core) changeReport(inc *incident, change func(*bus.Report)) {
	inc.view.Reports = slices.Clone(inc.view.Reports)
	change(&inc.view.Reports[len(inc.view.Reports)-1])
	c.save(inc)
}

// endReport ends the open report, if there is one.
func (c *Core) endReport(inc *incident, how func(*bus.Report)) {
	if inc.view.Report == "" {
		return
	}
	inc.view.Report = ""
	c.changeReport(inc, func(open *bus.Report) {
		open.EndedAt = c.clock.Now
		how(open)
	})
}

// voidReport follows a report that the provider will not act on. Another must pass the gate again.
func (c *Core) voidReport(inc *incident, cl *call, r step.Result) {
	c.logResult(inc, cl, r)
	if r.Report != "" {
		c.takeReport(inc, cl, r)
	}
	c.endReport(inc, func(open *bus.Report) { open.Void = true })
	c.enter(inc, remedying)
	if r.Verdict != step.Again {
		c.stop(inc, stop{Why: cl.Step.Name + ": " + r.Summary})
	}
}

// aboutReplacement adjusts a step that reports hardware which has been replaced and fails again. The new report is
// about the check that failed, and not about the first fault.
func (c *Core) aboutReplacement(inc *incident, s rules.Step) rules.Step {
	f := inc.lead()
	if !s.Reports() || !slices.ContainsFunc(inc.view.Reports, cameBack) || (f.Order != nil && f.Ladder.Attempt == 0) {
		return s
	}
	return c.policy.ReportOnReplacement(s, f.Issue, f.Evidence.Failed)
}

func (c *Core) caseWait(inc *incident, cl *call) explain.Wait {
	w := explain.Case(inc.handle(), cl.Summary, inc.view.Identity.PhysicalHost != "")
	switch b := inc.run.Backoff; {
	case cl.Case.Concern != "":
		w = w.WithConcern(cl.Case.Concern)
	case b.unreachable() != "":
		tellAt := b.Since.Add(inc.playbook().Overdue)
		w = w.WithUnreachable(b.Unreachable, b.Why, c.clock.Passed(tellAt)).Till(tellAt)
	}
	return c.askAboutJobs(inc, w)
}
