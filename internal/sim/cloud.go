package sim

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	// reportPatience is how long the simulated cloud stays silent before a person is told.
	reportPatience = 7 * 24 * time.Hour
	reportPoll     = 2 * time.Minute
)

// What the simulated cloud can decide of a report.
const (
	verdictResolved  = "resolved"
	verdictRepaired  = "repaired"
	verdictRejected  = "rejected"
	verdictThrottled = "throttled"
)

type report struct {
	name, host string
	at         time.Time
	verdict    string
}

// decide gives the node's open report its verdict.
func decide(verdict string) Happening {
	return onNode(func(_ *Cluster, n *node, _ string) {
		if n.report != nil && n.report.verdict == "" {
			n.report.verdict = verdict
		}
	})
}

func (c *Cluster) replace(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	filed := c.reports[req.Node+req.ID]
	n := c.byName[req.Node]
	host := req.Incident.Identity.PhysicalHost
	switch {
	case c.settings.NoCloud:
		return step.Impossible("no cloud is configured")
	case host == "":
		return step.Impossible("the physical host is not known")
	case c.cloudAway && req.Progress != step.Done:
		return step.Result{Verdict: step.Unknown, Summary: "the cloud does not answer", Away: "cloud", Progress: req.Progress}
	case filed == nil:
		filed = &report{name: "simulated-" + req.ID, host: host, at: c.now}
		c.did(step.Replace, n)
		c.reports[req.Node+req.ID], c.lastReported = filed, host
	}
	n.report = filed
	r := step.Result{
		Verdict: step.Again, Summary: "the simulated cloud accepted a report in the category " + req.With["category"],
		Report: filed.name, Status: filed.verdict, After: reportPoll, Progress: step.Done, Memo: step.Memo(filed.verdict),
		Evidence: []bus.Evidence{{Command: "(simulated) report " + filed.host}},
	}
	switch {
	case filed.verdict == verdictRejected:
		r.Verdict = step.Unknown
		r.Permanent = true
		r.Void = true
		r.Summary = "the simulated cloud rejected the report"
	case filed.verdict == verdictThrottled:
		r.Void, r.Summary = true, "the simulated cloud had too many reports"
	case filed.verdict == verdictRepaired:
		r.Repaired, r.Summary = true, "the simulated cloud has repaired the host"
	case filed.verdict == verdictResolved && req.Wanted == "":
		r.Wants = step.Deallocate
		r.Summary = "the simulated cloud has taken the host out of service"
	case filed.verdict == verdictResolved:
		r.Concern = "the VM has not left its host; deallocate and start it by hand"
	case c.now.Sub(filed.at) >= reportPatience:
		r.Concern = "the hardware has not come back"
	}
	return r
}

func (c *Cluster) provider() provider.Provider {
	return provider.Provider{Report: c.replace, Move: &provider.Move{
		Method: provider.MoveAuto, Timeout: provider.DefaultMoveTimeout, Deallocate: cloud{c}.Deallocate, Start: cloud{c}.Start,
	}}
}

// cloud is the API of the VMs.
type cloud struct{ c *Cluster }

func (k cloud) Deallocate(_ context.Context, req step.Request) step.Result {
	return k.change(req, func(n *node) {
		if !n.deallocated {
			k.c.deallocate(n)
		}
	})
}

func (k cloud) Start(_ context.Context, req step.Request) step.Result {
	return k.change(req, func(n *node) {
		if n.deallocated {
			k.c.allocate(n)
		}
	})
}

func (k cloud) change(req step.Request, do func(*node)) step.Result {
	defer k.c.enter()()
	if k.c.cloudAway {
		return step.Result{Verdict: step.Unknown, Summary: "the cloud does not answer", Away: "cloud", Progress: req.Progress}
	}
	do(k.c.byName[req.Node])
	return step.Result{Verdict: step.Pass, Summary: "the simulated cloud has done it", Progress: step.Done}
}

func (c *Cluster) deallocate(n *node) {
	if v := n.view(); !v.StillHeld() || v.Busy || v.Maintenance || n.report == nil || (n.report.host != n.host && n.running()) {
		c.breach(n, "it was deallocated though busy, not reported or not nodemend's")
	}
	c.did(step.Deallocate, n)
	n.deallocated, n.upAt, n.jobs = true, time.Time{}, nil
}

// allocate boots the VM on the host that the cloud picks. A new one has none of the old one's faults.
func (c *Cluster) allocate(n *node) {
	switch {
	case n.sticks:
	case n.badNext:
		n.host, n.hangs = c.newHost(), false
	default:
		n.host, n.hangs, n.scripts = c.newHost(), false, map[string]Script{}
	}
	n.deallocated = false
	c.startBoot(n)
}

// CloudAnswers reports whether the cloud's API can be reached.
func (c *Cluster) CloudAnswers() bool {
	defer c.enter()()
	return !c.cloudAway
}

// Restart is a provider's power cycle. It reaches a dead node, and Slurm knows nothing of it.
func (c *Cluster) Restart(name string) {
	c.SwitchOff(name)
	c.SwitchOn(name)
}

// SwitchOff is the first half of a restart.
func (c *Cluster) SwitchOff(name string) {
	defer c.enter()()
	n := c.byName[name]
	c.did(step.Reboot, n)
	n.deallocated, n.upAt, n.jobs = true, time.Time{}, nil
}

// SwitchOn is the second half. The machine stays on its host.
func (c *Cluster) SwitchOn(name string) {
	defer c.enter()()
	c.byName[name].deallocated = false
	c.startBoot(c.byName[name])
}

// takeReportedHost puts the node on the host that was reported last.
func (c *Cluster) takeReportedHost(n *node, _ string) {
	if c.lastReported != "" {
		n.host, n.bootedAt = c.lastReported, c.now
	}
}
