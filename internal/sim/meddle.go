package sim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// Happening is something that people, Slurm or the hardware do to a node or to the whole cluster.
type Happening struct {
	// OnNode is false for one that concerns the whole cluster.
	OnNode bool
	do     func(c *Cluster, n *node, reason string)
}

func onNode(do func(c *Cluster, n *node, reason string)) Happening { return Happening{true, do} }

func onCluster(do func(c *Cluster)) Happening {
	return Happening{do: func(c *Cluster, _ *node, _ string) { do(c) }}
}

// slurmctldLoses is how recent a drain must be for a crash of slurmctld to lose it.
const slurmctldLoses = 5 * time.Second

var happenings = map[string]Happening{
	"drained":           onNode(func(c *Cluster, n *node, reason string) { n.drain, n.reason, n.reasonAt = true, reason, c.now }),
	"set-down":          onNode((*Cluster).setDown),
	"resumed":           onNode(func(_ *Cluster, n *node, _ string) { n.resume() }),
	"maintenance":       onNode(func(_ *Cluster, n *node, _ string) { n.maintenance = true }),
	"maintenance-ends":  onNode(func(_ *Cluster, n *node, _ string) { n.maintenance = false }),
	"removed":           onNode(func(_ *Cluster, n *node, _ string) { n.absent, n.exempt = true, false }),
	"added":             onNode(func(_ *Cluster, n *node, _ string) { n.absent = false }),
	"powered-down":      onNode((*Cluster).powerDown),
	"powered-up":        onNode(func(c *Cluster, n *node, _ string) { n.off, n.bootedAt = false, c.now }),
	"dies":              onNode((*Cluster).die),
	"will-not-boot":     onNode(func(_ *Cluster, n *node, _ string) { n.hangs = true }),
	"ignores-reboots":   onNode(func(_ *Cluster, n *node, _ string) { n.ignoresReboots = true }),
	"takes-reboots":     onNode(func(_ *Cluster, n *node, _ string) { n.ignoresReboots = false }),
	"boots":             onNode((*Cluster).bootAgain),
	"swapped":           onNode(func(c *Cluster, n *node, _ string) { n.host, n.scripts = c.newHost(), map[string]Script{} }),
	"transport-away":    onNode(func(_ *Cluster, n *node, _ string) { n.noSSH = true }),
	"transport-back":    onNode(func(_ *Cluster, n *node, _ string) { n.noSSH = false }),
	"slurmd-stops":      onNode(func(_ *Cluster, n *node, _ string) { n.noSlurmd = true }),
	"slurmd-starts":     onNode(func(_ *Cluster, n *node, _ string) { n.noSlurmd = false }),
	"registers-short":   onNode(func(_ *Cluster, n *node, _ string) { n.short = true }),
	"registers-whole":   onNode(func(_ *Cluster, n *node, _ string) { n.short, n.invalid = false, false }),
	"switch-fails":      onNode(func(_ *Cluster, n *node, _ string) { n.badSwitch = true }),
	"switch-mended":     onNode(func(_ *Cluster, n *node, _ string) { n.badSwitch = false }),
	"job-queued":        onNode(func(_ *Cluster, n *node, _ string) { n.queued = true }),
	"report-repaired":   decide(verdictRepaired),
	"report-resolved":   decide(verdictResolved),
	"report-rejected":   decide(verdictRejected),
	"report-throttled":  decide(verdictThrottled),
	"moved":             onNode(func(c *Cluster, n *node, _ string) { c.allocate(n) }),
	"keeps-its-host":    onNode(func(_ *Cluster, n *node, _ string) { n.sticks = true }),
	"next-hosts-bad":    onNode(func(_ *Cluster, n *node, _ string) { n.badNext = true }),
	"next-hosts-good":   onNode(func(_ *Cluster, n *node, _ string) { n.badNext, n.sticks = false, false }),
	"on-reported-host":  onNode((*Cluster).takeReportedHost),
	"filesystem-full":   onCluster(func(c *Cluster) { c.filesystemFull = true }),
	"filesystem-freed":  onCluster(func(c *Cluster) { c.filesystemFull = false }),
	"login-mounts-fail": onCluster(func(c *Cluster) { c.loginMounts = step.Fail }),
	"login-mounts-back": onCluster(func(c *Cluster) { c.loginMounts = step.Pass }),
	"slurm-away":        onCluster(func(c *Cluster) { c.slurmAway = true }),
	"slurm-back":        onCluster(func(c *Cluster) { c.slurmAway = false }),
	"cloud-away":        onCluster(func(c *Cluster) { c.cloudAway = true }),
	"cloud-back":        onCluster(func(c *Cluster) { c.cloudAway = false }),
	"slurmctld-crashes": onCluster((*Cluster).crashController),
}

// die leaves a job of the node running, as Slurm does until it sets the node down.
func (c *Cluster) die(n *node, _ string) {
	n.dead = true
	n.jobs = slices.DeleteFunc(n.jobs, func(j cluster.Job) bool { return c.job(j.ID).filler })
}

func (c *Cluster) setDown(n *node, reason string) {
	n.drain, n.down, n.reason, n.reasonAt, n.jobs = false, true, reason, c.now, nil
}

func (*Cluster) powerDown(n *node, _ string) {
	n.resume()
	n.off, n.jobs = true, nil
}

func (c *Cluster) bootAgain(n *node, _ string) {
	n.hangs, n.deallocated = false, false
	c.startBoot(n)
}

func (c *Cluster) crashController() {
	c.controllerStart = c.now
	for _, action := range c.actions {
		if n := c.byName[action.Node]; action.Name == step.Drain && c.now.Sub(action.At) < slurmctldLoses && n.view().Held() {
			n.resume()
		}
	}
	c.loseUnsaved()
}

// Happenings lists the names that FindHappening takes.
func Happenings() []string { return slices.Sorted(maps.Keys(happenings)) }

// FindHappening returns a happening by its name.
func FindHappening(name string) (Happening, bool) {
	h, known := happenings[name]
	return h, known
}

// Happen does something to each of the nodes, or to the cluster. Some happenings take a reason.
func (c *Cluster) Happen(h Happening, names []string, reason string) {
	defer c.enter()()
	if !h.OnNode {
		h.do(c, nil, reason)
		return
	}
	for _, name := range names {
		h.do(c, c.byName[name], reason)
		c.schedule(c.byName[name])
	}
	c.followJobs()
}

// Script sets what a step answers on a node from now on.
func (c *Cluster) Script(name, step string, script Script) {
	defer c.enter()()
	c.byName[name].scripts[step] = script
}

// Verdict is what the step would answer on the node.
func (c *Cluster) Verdict(name, check string) step.Verdict {
	defer c.enter()()
	return cmp.Or(c.byName[name].scripts[check].Verdict, step.Pass)
}

// StartJob puts a running job on a node.
func (c *Cluster) StartJob(name string, length time.Duration) {
	defer c.enter()()
	c.addJob(c.byName[name], length)
}

// SetBoot sets how long a node's boots take.
func (c *Cluster) SetBoot(name string, length time.Duration) {
	defer c.enter()()
	c.byName[name].boot = length
}
