package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
)

// A node's name is not a machine. This file takes in readings of which machine has it.

const (
	sourceHistory     = "history"
	eventReportedHost = "ReportedHostReturned"
)

// Sighting is a node's identity and layout, as its agent has just reported it.
type Sighting struct {
	Node     string
	Identity bus.Identity
	Layout   *step.Layout
}

func (s Sighting) applyTo(c *Core) {
	if !c.nodes.IsUp(s.Node) || !inventory.Storable(s.Identity) {
		return
	}
	c.learnLayout(s.Node, &s.Identity, s.Layout)
	c.identify(s.Node, s.Identity)
	// A heartbeat can be late, so it only prompts a look.
	host := s.Identity.PhysicalHost
	if inc := c.open[s.Node]; inc != nil && inc.awaitsHardware() && host != "" && host != inc.view.Identity.PhysicalHost {
		inc.lookAtHostAgain()
	}
}

// identify stores a reading. A node on a host that was reported before is an event for the rules.
func (c *Core) identify(node string, read bus.Identity) {
	if !hardware.SameMachine(c.nodes.Machine(node).Identity, read) {
		c.suspects.Forget(node)
		c.idle.book.Forget(node)
	}
	flag := c.nodes.Identify(node, read)
	if flag == nil {
		return
	}
	c.warn(flag.String())
	c.fromHistory = append(c.fromHistory, bus.Event{
		At: c.clock.Wall, Name: eventReportedHost, Status: bus.Firing, Node: node, Summary: flag.String(),
		Labels: map[string]string{"host": flag.Host, "reported_as": flag.As, "issue": flag.Issue},
	})
	if inc := c.open[node]; inc != nil {
		c.logf(inc, bus.KindPlan, "%s", flag)
	}
}

// raiseFromHistory puts the events of identify to the rules, once the input that led to them has been dealt with.
func (c *Core) raiseFromHistory() {
	for _, event := range c.fromHistory {
		c.takeEvent(sourceHistory, event)
	}
	c.fromHistory = nil
}

// identified takes the reading that comes before a step.
func (c *Core) identified(inc *incident, read *bus.Identity) {
	inc.evidence.IdentifiedAt = c.clock.Now
	if read == nil {
		c.recallIdentity(inc)
		return
	}
	if !inventory.Storable(*read) {
		c.logf(inc, bus.KindPlan, "the identity is over %d bytes, and is not kept", inventory.MaxIdentityBytes)
		return
	}
	c.identify(inc.view.Node, *read)
	inc.view.Rack = c.nodes.RackOf(inc.view.Node)
	c.unskip(inc, "the node is on another host", func(s *skipped) bool { return s.Host != read.PhysicalHost && read.PhysicalHost != "" })
	switch known := inc.view.Identity; {
	case hardware.SameMachine(known, *read):
		inc.view.Identity = hardware.Merge(known, *read)
	case inc.lead().Ladder.Replaced:
		c.noteNewHost(inc, *read)
	case inc.calls.shelved().repaired() && c.endCaseIfMoved(inc, *read):
	case inc.view.Report != "" && read.PhysicalHost == known.PhysicalHost:
		inc.view.Identity = hardware.Merge(known, *read) // a new virtual machine on the host that was reported
	default:
		c.startAfreshOn(inc, *read)
	}
	inc.evidence.ReadAt = c.clock.Now
}

// noteNewHost completes the last report, where a repair by hand turns out to have changed the host.
func (c *Core) noteNewHost(inc *incident, read bus.Identity) {
	c.logf(inc, bus.KindPlan, "the hardware has changed: it was %s, and is %s", hardware.Describe(inc.view.Identity), hardware.Describe(read))
	if last := inc.lastReport(); cameBack(last) && last.Host != read.PhysicalHost {
		c.changeReport(inc, func(r *bus.Report) { r.NewHost = read.PhysicalHost })
	}
	inc.view.Identity = read
}

// startAfreshOn is for when another machine has the node's name. What was learned of the old one is no ground for acting on it.
func (c *Core) startAfreshOn(inc *incident, read bus.Identity) {
	c.logf(inc, bus.KindPlan, "another machine has the node's name (it was %s, and is %s), so its faults are checked afresh",
		hardware.Describe(inc.view.Identity), hardware.Describe(read))
	c.endReport(inc, func(open *bus.Report) { open.NewHost = read.PhysicalHost })
	inc.view.Identity, inc.view.Findings = read, nil
	inc.calls.dropShelved()
	for _, f := range inc.faults {
		f.Ladder.Rung, f.Ladder.Attempt = 0, 0
		if seen := inc.evidence.ReadAt; seen.IsZero() || f.wasKnownBy(seen) { // a later fault may be the new machine's
			f.onOtherMachine()
		}
		f.checkAnew()
	}
	inc.run.Step = 0
	if inc.run.workingState() != triage {
		c.enter(inc, rechecking)
	}
	c.dropReplaceOrder(inc)
}

// wasKnownBy reports whether the fault had come by that moment. It goes by when its alerts arrived, since their starts
// are by the sender's clock.
func (f *fault) wasKnownBy(moment time.Time) bool {
	return !f.Since.After(moment) && (len(f.Alerts) == 0 || slices.ContainsFunc(f.Alerts, func(a alert) bool { return !a.Seen.After(moment) }))
}

// recallIdentity falls back on what was read while the node was healthy, if it has not booted since.
func (c *Core) recallIdentity(inc *incident) {
	if m := c.nodes.Machine(inc.view.Node); !m.ReadAt.IsZero() && inc.view.Identity.BootID == "" {
		inc.view.Identity = m.Identity
		c.logf(inc, bus.KindPlan, "the identity that was read at %s stands in: %s", text.Time(c.clock.ToWall(m.ReadAt)), hardware.Describe(m.Identity))
	}
}

// recallDevices fills in the devices of a node that is held with no step to read them, so that their lost hours are counted.
func (c *Core) recallDevices(inc *incident) {
	unread := len(inc.faults) == 0 || inc.lead().Order.keeps()
	if m := c.nodes.Machine(inc.view.Node); unread && !m.ReadAt.IsZero() {
		hardware.FillInDevices(&inc.view.Identity, m.Identity)
	}
}
