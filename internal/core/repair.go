package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
	"github.com/nodemend/nodemend/rules"
)

// This file lists in an incident what counts against its machine. The inventory's history is made of those lists.

const (
	maxRepairs        = 16
	maxRemediesListed = 16
)

// blamesHardware reports whether the fault counts against the machine. One that could never lead to
// a report, that the node shares with its rack, or that is software's or a setting's, says nothing of it.
func (f *fault) blamesHardware() bool {
	return f.Evidence.Blame.IsHardware() && f.Group.Parent == "" && f.Plan.ReportRung() >= 0
}

// noteRepair lists the lead against the machine. It follows a failed check, or the remedy if one is named.
func (c *Core) noteRepair(inc *incident, remedy string) {
	f := inc.lead()
	if !f.blamesHardware() || !inc.isNode() {
		return
	}
	repairs, host := slices.Clone(inc.view.Repairs), inc.view.Identity.PhysicalHost
	if n := len(repairs); n == 0 || (repairs[n-1].Host != host && repairs[n-1].Host != "") {
		repairs = lists.Last(append(repairs, bus.Repair{At: c.clock.Now}), maxRepairs)
	}
	repair, about := &repairs[len(repairs)-1], f.Fault
	if slices.ContainsFunc(inc.view.Reports, cameBack) {
		about.Labels = nil // they name a device of the hardware that has gone
	}
	repair.Host, repair.Issue = host, f.Issue
	hardware.BlameDevice(repair, inc.view, about)
	if step.IsRemedy(remedy) && len(repair.Remedies) < maxRemediesListed {
		repair.Remedies = append(slices.Clip(repair.Remedies), remedy)
	}
	inc.view.Repairs = repairs
	c.save(inc)
}

// strikeRemedy takes the last remedy off the list, if it is that one.
func (inc *incident) strikeRemedy(remedy string) {
	if len(inc.view.Repairs) == 0 || !inc.lead().blamesHardware() {
		return
	}
	inc.view.Repairs = slices.Clone(inc.view.Repairs)
	repair := &inc.view.Repairs[len(inc.view.Repairs)-1]
	if last := len(repair.Remedies) - 1; last >= 0 && repair.Remedies[last] == remedy {
		repair.Remedies = slices.Clip(repair.Remedies[:last])
	}
}

// dropBlame takes back what only a failed check said of the machine, when the fault proves to be its group's.
func (inc *incident) dropBlame() {
	inc.view.Repairs = slices.DeleteFunc(slices.Clone(inc.view.Repairs), func(r bus.Repair) bool { return len(r.Remedies) == 0 })
}

// historyOf leaves out the node's open incident.
func (c *Core) historyOf(node string, labels map[string]string) rules.History {
	var open string
	if inc := c.open[node]; inc != nil {
		open = inc.view.ID
	}
	return c.nodes.Precedents(node, labels, open, c.policy.Steps())
}

func (c *Core) resetHistory(o Order, name string) (done bool, words string) {
	keys, node := c.nodes.HistoryKeys(name)
	wasSuspect := c.suspects.Has(node)
	c.suspects.Forget(node)
	if len(keys) == 0 && wasSuspect {
		return true, "it is no longer a suspect"
	}
	if len(keys) == 0 {
		return node != "", fmt.Sprintf("no fault is known of a node, host or %s of that name", hardware.Device)
	}
	hidden, err := c.nodes.History.Reset(keys, o.By, o.Reason)
	if err != nil {
		return false, err.Error()
	}
	c.saveNotes()
	for _, inc := range c.openInOrder() {
		c.unskip(inc, o.By+" reset the history", func(s *skipped) bool { return slices.Contains(keys, inventory.HostKey(s.Host, inc.view.Node)) })
	}
	c.gate.RetryIf(true)
	return true, fmt.Sprintf("rules and the gate no longer see its %s", text.Count(hidden, "fault"))
}
