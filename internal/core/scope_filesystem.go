package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file tells a filesystem's fault from one of its clients'.

const (
	maxFilesystemName = 200
	// maxFilesystems bounds what a flood of labels can open.
	maxFilesystems = 64
	// complainersAsked is how many of the clients that complain are asked about a filesystem.
	complainersAsked = 6
	// outageLookEvery is how often a remedy that waits for a filesystem looks again.
	outageLookEvery = time.Minute
)

func filesystemKey(path string) string { return wideKey(bus.ScopeFilesystem, path) }

// filesystem is the one that the fault is about: by its last failed check, or else by its alert.
func (f *fault) filesystem() string {
	return text.Line(cmp.Or(f.Group.Filesystem, step.FilesystemOf(f.Labels)), maxFilesystemName)
}

func (f *fault) groupsByFilesystem() bool { return f.Plan.GroupsBy(bus.ScopeFilesystem) }

// blameFilesystem takes a check's result. After a failure the fault is no longer an alert that lags
// behind a filesystem that is back.
func (f *fault) blameFilesystem(r step.Result) {
	if path := r.FailedFilesystem(); path != "" && f.groupsByFilesystem() {
		f.Group.Filesystem, f.Group.Left = path, false
	}
}

// filesystemIncident returns the filesystem's open incident, or opens one. It is nil if too many are open.
func (c *Core) filesystemIncident(path string) *incident {
	open := slices.DeleteFunc(slices.Clone(c.openWide), func(inc *incident) bool { return !inc.isFilesystem() })
	if c.open[filesystemKey(path)] == nil && len(open) >= maxFilesystems {
		return nil
	}
	return c.incidentAbout(filesystemKey(path), bus.Incident{Scope: bus.ScopeFilesystem, Filesystem: path})
}

// clientsFor picks the nodes that a check may ask about a filesystem: some that complain too, and some
// others. That disturbs no job, so none is borrowed.
func (c *Core) clientsFor(inc *incident, check rules.Step) (clients []string) {
	if !check.AsksClients() || !c.policy.Checks().Storage.Any() {
		return nil
	}
	path := cmp.Or(inc.view.Filesystem, inc.lead().filesystem())
	take := func(name string) bool {
		if name == inc.view.Node || slices.Contains(clients, name) || !c.canBeAsked(name, path) {
			return false
		}
		clients = append(clients, name)
		return true
	}
	asked := complainersAsked
	if inc.isNode() {
		asked /= 2
	}
	for _, m := range c.complainers(path) {
		if len(clients) < asked {
			take(m.view.Node)
		}
	}
	// Five others are asked: two neighbours, which share the node's switch, and three that are spread over the cluster.
	names := c.nodes.Names
	own, quarter := c.nodes.Places[inc.view.Node], len(names)/4
	for _, from := range []int{own, own, own + quarter, own + 2*quarter, own + 3*quarter} {
		for i := range names {
			if take(names[(from+i)%len(names)]) {
				break
			}
		}
	}
	return clients
}

// complainers lists the nodes with a fault about the filesystem, or about any. Those that a check has failed
// on come first, since they say more than an alert that lags.
func (c *Core) complainers(path string) []groupMember {
	all := c.faultsAmong(c.nodes.Names, func(f *fault) bool { return f.groupsByFilesystem() && (path == "" || f.filesystem() == path) })
	slices.SortStableFunc(all, func(a, b groupMember) int { return b.fault.Evidence.FailedAt.Compare(a.fault.Evidence.FailedAt) })
	return all
}

// canBeAsked reports whether the node is up, and a client of the filesystem. Of one that is not listed, any client will do.
func (c *Core) canBeAsked(name, path string) bool {
	node, inc, storage := c.nodes.Node(name), c.open[name], c.policy.Checks().Storage
	if !c.nodes.IsRunning(name) || node.Maintenance || (inc != nil && inc.evidence.Reboot.ongoing()) {
		return false
	}
	return storage.HasClient(path, name) || (!storage.Lists(path) && storage.On(name))
}

// outageOf returns the incident of a filesystem that the node has, and whose checks fail on the workers.
func (c *Core) outageOf(node string) *incident {
	failing := func(f *fault) bool { return f.Evidence.Failed != nil && f.Evidence.Failed.OnWorkers() }
	for _, wide := range c.openWide {
		if wide.isFilesystem() && !wide.observed && wide.worst(failing) != nil && c.policy.Checks().Storage.HasClient(wide.view.Filesystem, node) {
			return wide
		}
	}
	return nil
}

// ruleOutStorage holds a node's reboot or report back while storage may be the cause. A filesystem that
// hangs makes sound nodes look dead, and the node could not return before it is back anyway.
func (c *Core) ruleOutStorage(inc *incident, s rules.Step) progress {
	f := inc.lead()
	switch outage := c.outageOf(inc.view.Node); {
	case outage != nil && !f.sure() && (s.Disrupts || s.Reports()):
		c.dropUnstarted(inc)
		inc.run.MovedAt, inc.live.sawOutage = c.clock.Now, true
		return c.wait(inc, explain.Outage(s.Name, outage.view).Till(c.clock.Now.Add(outageLookEvery)))
	case inc.live.sawOutage:
		inc.live.sawOutage, f.Evidence.MayBeGone = false, true
		return moved
	case s.Reports() && inc.evidence.Dead && f.Evidence.Failed == nil && !f.sure() && inc.worst((*fault).groupsByFilesystem) != nil:
		return c.stop(inc, stop{Why: "it has fallen silent with a storage fault open, which is no ground for a report"})
	}
	return nothing
}

// triageAgain asks anew whose fault it is, before a client of a filesystem that is back is drained.
func (c *Core) triageAgain(inc *incident, f *fault) {
	if !f.groupsByFilesystem() || inc.run.Lead != f.Issue || inc.ending != nil || !inc.interruptible() {
		return
	}
	if !inc.drained() {
		c.enter(inc, triage)
	}
	f.Group.Count++
	if f.Group.Count > rules.MaxRegroupings {
		c.stop(inc, stop{Why: fmt.Sprintf("its fault has been blamed on %s %d times, which then passed its checks", f.filesystem(), f.Group.Count)})
	}
}
