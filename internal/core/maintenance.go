package core

import (
	"math"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/rules"
)

// Until its maintenance starts, a node has only a reservation and no incident, so its faults run as ever.
// At the start the window becomes an order to drain, and at the end that order's checks run.

const (
	maintenanceIssue = "maintenance_window"
	// jobsLeaveWithin is how long a job that has met its time limit may take to leave the node.
	jobsLeaveWithin = 5 * time.Minute
)

type windows struct {
	maintenance.Calendar
	reservations *maintenance.Reservations
	// listed is what others see. It is made anew and never changed.
	listed []maintenance.Entry
	// outdated is set when something has changed, and next is the next start or end on the wall clock.
	outdated bool
	next     time.Time
}

func newWindows() windows {
	return windows{Calendar: maintenance.Calendar{}, reservations: maintenance.NewReservations()}
}

func (r *request) isWindow() bool { return r != nil && r.Window }

// inWindow reports whether the incident is to hold its node for maintenance. The incident may be nil.
func (inc *incident) inWindow() bool {
	if inc == nil || inc.ending != nil {
		return false
	}
	f := inc.fault(maintenanceIssue)
	return f != nil && !f.Cleared && f.Order.isWindow() && f.Order.Keep
}

func (c *Core) saveWindows(node string) {
	c.windows.outdated = true
	c.saveNode(node)
	if inc := c.open[node]; inc.inWindow() {
		c.touch(inc)
	}
}

// restoreWindows is given each stored version of the node in turn.
func (c *Core) restoreWindows(node string, stored []*maintenance.Window) {
	delete(c.windows.Calendar, node)
	for _, w := range stored {
		c.windows.Put(node, nil, w)
	}
}

func (c *Core) closeWindow(node string, w *maintenance.Window) {
	w.ClosedAt = c.clock.Wall
	c.saveWindows(node)
}

func (c *Core) windowsPolled(p Poll) {
	c.windows.reservations.Polled(p.Windows, p.Began)
	c.windows.outdated = len(c.windows.Calendar) > 0 || len(c.windows.listed) > 0 || !c.windows.reservations.Idle()
}

func (c *Core) windowAnswered(a Answer) {
	if c.windows.reservations.Answered(a.ID, a.Result, c.clock.Now) {
		c.windows.outdated = true
	}
}

func (c *Core) shiftWindows(by time.Duration) {
	for _, node := range c.windows.Nodes() {
		for _, w := range c.windows.Calendar[node] {
			w.Stepped += by
		}
		c.saveWindows(node)
	}
}

// reviewWindows comes near the end of each Apply. It costs nothing unless a window has something to do.
func (c *Core) reviewWindows() {
	ws, now := &c.windows, c.clock.Wall
	letGo := func(inc *incident) bool { return inc.isNode() && ws.Holding(inc.view.Node) != nil && !inc.inWindow() }
	if due := !ws.next.IsZero() && !now.Before(ws.next); !due && !ws.outdated && !slices.ContainsFunc(c.changed, letGo) {
		return
	}
	ws.next = time.Time{}
	c.admitWindows()
	for _, node := range ws.Nodes() {
		c.followWindows(node)
	}
	ws.outdated = false
	ws.reservations.Want(ws.Calendar, now, c.nodes.Has)
	var keep string
	if !c.settings.Enforce {
		keep = "nodemend only observes"
	} else if c.notes.Cluster != nil {
		keep = "nodemend is paused" // as after a restore, when the reservation may be all that is left of a window
	}
	c.out.Calls = append(c.out.Calls, ws.reservations.Calls(c.clock.Now, now, c.settings.Enforce, keep)...)
	ws.listed = ws.List(ws.reservations)
}

// followWindows has the node held while any of its windows lasts.
func (c *Core) followWindows(node string) {
	now, held := c.clock.Wall, c.open[node].inWindow()
	for _, w := range c.windows.Open(node) {
		switch {
		case w.Begun && !held: // a person has returned the node, or taken it
			c.closeWindow(node, w)
		case !w.Begun && w.Started(now):
			c.startWindow(node, w)
		}
		if w.Begun && !w.Closed() && w.Over(now) {
			c.closeWindow(node, w)
		}
		c.windows.next = times.Earliest(c.windows.next, w.Next(now))
	}
	if inc := c.open[node]; inc.inWindow() && c.windows.Holding(node) == nil && !c.endWindow(inc) {
		return // its closed windows bring it back here
	}
	if c.windows.Prune(node, now) {
		c.saveNode(node)
	}
}

// putWindowsBack keeps a maintenance planned when its incident ends because the node has gone, or because somebody
// took the node before it was seen held for the maintenance. The window is reserved as before, and begins again when
// it can. Any other end of the incident is a person's word, and ends the maintenance too.
func (c *Core) putWindowsBack(inc *incident, outcome string) {
	if !inc.inWindow() {
		return
	}
	f := inc.fault(maintenanceIssue)
	takenBefore := outcome == outcomeTakenOver && slices.ContainsFunc(f.Alerts, func(a alert) bool { return a.Fresh })
	if outcome != outcomeGone && !takenBefore {
		return
	}
	f.ownAlerts()
	f.Order.Pending = false
	for _, w := range c.windows.Open(inc.view.Node) {
		w.Begun = false
	}
	c.logf(inc, bus.KindPlan, "its maintenance stays planned")
	c.saveWindows(inc.view.Node)
}

// startWindow has the node held for the window. It does so even if the window is over, since the node still needs its checks.
func (c *Core) startWindow(node string, w *maintenance.Window) {
	switch inc := c.open[node]; {
	case !c.mayHoldForWindow(node) || w.Objection.State == maintenance.Observed:
		// A machine that has gone may never say that its maintenance is over.
		if w.Over(c.clock.Wall) || (!c.nodes.IsUp(node) && c.clock.Wall.After(w.Reserved().End)) {
			c.closeWindow(node, w)
		}
		return
	case inc.inWindow():
		inc.fault(maintenanceIssue).seenAnew(c.clock.Now)
	case inc != nil && !inc.takesWindow(), c.windowIsSilenced(node, w):
		return
	default:
		c.addWindowFault(c.nodeIncident(node), w)
	}
	w.Begun = true
	c.logf(c.open[node], bus.KindPlan, "it is due for maintenance %s (%s%s)", w.Span, w.By, text.Suffix(": ", w.Reason))
	c.saveWindows(node)
}

// mayHoldForWindow is false for a node that is powered down or somebody else's. Its reservation is all that it gets.
func (c *Core) mayHoldForWindow(name string) bool {
	node, inc := c.nodes.Node(name), c.open[name]
	switch {
	case !c.settings.Enforce || c.policy.General() == nil || (inc != nil && inc.observed):
		return false
	case inc != nil && inc.holds():
		return true
	}
	return c.nodes.IsUp(name) && (!node.TakenOut() || node.AutomaticReason())
}

// takesWindow is false while the incident is on its way out, or in the middle of an earlier window's checks.
func (inc *incident) takesWindow() bool {
	return inc.ending == nil && inc.orders.Cancel == nil && inc.orders.Undrain == nil && !inc.undraining() &&
		(inc.run.Lead != maintenanceIssue || inc.interruptible())
}

// windowIsSilenced is false for an operator's window, since a silence is often made for that very work.
func (c *Core) windowIsSilenced(node string, w *maintenance.Window) bool {
	return w.Notice != nil && c.silences.Cover(inhibit.Subject{Node: node, Alerts: []map[string]string{withName(nil, bus.EventMaintenance)}})
}

func windowRequest(w *maintenance.Window) request {
	return request{Verb: OrderDrain, By: w.By, Reason: w.Reason, Pending: true, Approved: w.Allowed, Window: true}
}

func (c *Core) addWindowFault(inc *incident, w *maintenance.Window) {
	c.addOrderFault(inc, nodeOrder{Request: windowRequest(w), At: c.clock.Now})
	f := inc.fault(maintenanceIssue)
	f.Plan = c.policy.ForMaintenance()
	if w.Notice != nil {
		f.Alert, f.Plan.Overdue = bus.EventMaintenance, rules.Bare().Overdue
	}
}

// letPassWindow lets an ordered reboot or replace go ahead during the node's maintenance, since its giver means it for then.
func (inc *incident) letPassWindow(verb string) {
	if inc.inWindow() && (verb == OrderReboot || verb == OrderReplace) {
		f := inc.fault(maintenanceIssue)
		f.Plan = f.Plan.BehindOrders()
	}
}

// endWindow starts the node's checks, and reports whether it could.
func (c *Core) endWindow(inc *incident) bool {
	rests := inc.run.Lead == maintenanceIssue && inc.run.workingState() == remedying
	if rests && !inc.interruptible() {
		return false
	}
	f := inc.fault(maintenanceIssue)
	f.Order.Pending, f.Plan = false, f.Plan.BehindOrders()
	c.answerFault(f, &undrainOrder{}, false)
	c.logf(inc, bus.KindPlan, "the maintenance is over, so the node is checked")
	inc.evidence.Maintenance = span{From: f.Since, Until: c.clock.Now}
	inc.outdateEvidence()
	for _, other := range inc.faults {
		other.Evidence.MayBeGone = other != f
		other.checkAnew()
	}
	if inc.issueBehindOrder() != "" {
		// That fault would fail these checks, which have no remedy. So its own playbook comes first.
		f.Order, f.Plan.Rank = nil, math.MinInt32
	}
	if rests {
		c.recheckLead(inc)
	}
	c.touch(inc)
	return true
}

// setOffByMaintenance reports whether the fault started while the node was being worked on, or just after.
func (inc *incident) setOffByMaintenance(f *fault) bool {
	return (inc.inWindow() && inc.drained()) || inc.evidence.Maintenance.covers(f.Since, f.Plan.Settle)
}

// keepNode takes the place of a remedy for an order that only holds the node. In a maintenance it also asks a person
// about jobs that are still there.
func (c *Core) keepNode(inc *incident) progress {
	w := c.windows.Holding(inc.view.Node)
	kept := inc.keptWait()
	if w != nil && inc.lead().Order.isWindow() {
		kept = explain.InWindow(inc.handle(), w, inc.issueBehindOrder())
	}
	switch {
	case w == nil || inc.jobs.Idle:
		return c.wait(inc, kept)
	case inc.jobs.needLook() || inc.account.Approval.Action != "" || !inc.jobs.Wait.RequeuedAt.IsZero():
		return c.awaitJobs(inc, rules.Step{Name: "the maintenance"})
	}
	leftBy, freeAt := inc.jobs.Wait.Since.Add(jobsLeaveWithin), inc.view.FreeAt
	if atTheirLimit := !freeAt.IsZero() && freeAt.Before(w.Start.Add(time.Minute)); atTheirLimit && !c.clock.Passed(leftBy) {
		return c.wait(inc, kept.Till(leftBy))
	}
	return c.wait(inc, explain.Jobs{Handle: inc.handle(), Summary: inc.jobs.Wait.Summary}.InTheWay(w.Start))
}
