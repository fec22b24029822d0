package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

const queuedJobLength = 24 * time.Hour

type node struct {
	name       string
	partitions []string
	rack       string

	// As Slurm sees it.
	drain, down, off      bool
	maintenance, reserved bool
	exempt, cloud         bool
	reasonAt              time.Time
	loadedUntil           time.Time
	absent                bool
	rebootIssuedAt        time.Time
	reason                string
	jobs                  []cluster.Job
	queued                bool
	// keptFor is the reservation that keeps it for a requeued job.
	keptFor   string
	keptUntil time.Time
	// short: from its next boot slurmd registers a GPU too few, and the registration is then invalid.
	short, invalid bool

	// The machine.
	host     string
	boots    int
	boot     time.Duration
	bootedAt time.Time
	upAt     time.Time // set while it boots
	dead     bool
	hangs    bool // its next boot never ends
	noSSH    bool
	noSlurmd bool
	// ignoresReboots: a request for one is accepted, and nothing happens.
	ignoresReboots bool
	// report is the cloud's latest on it. sticks: it gets the same host again. badNext: the next has its faults too.
	report                       *report
	deallocated, sticks, badNext bool
	// badSwitch slows the runs that it shares with nodes that do not have it.
	badSwitch bool
	scripts   map[string]Script
}

func (n *node) running() bool { return !n.dead && !n.off && !n.deallocated && n.upAt.IsZero() }

func (n *node) bootID() string { return fmt.Sprintf("%s-boot-%d", n.host, n.boots) }

func (n *node) view() cluster.Node {
	v := cluster.Node{
		Name: n.name, Hostname: n.name, Partitions: n.partitions, Reason: n.reason, ReasonAt: n.reasonAt, Rack: n.rack,
		Drain: n.drain, Down: n.down, Off: n.off, Maintenance: n.maintenance, Busy: len(n.jobs) > 0,
		Cloud: n.cloud, PoweredDown: n.off && n.upAt.IsZero(), PoweringUp: n.off && !n.upAt.IsZero(),
		Rebooting: !n.rebootIssuedAt.IsZero(), BootTime: n.bootedAt, SlurmdStart: n.bootedAt,
	}
	v.Fail = n.invalid
	v.NotResponding = (!n.running() || n.noSlurmd) && !n.off && !v.Rebooting
	state := []string{"IDLE"}
	if n.down {
		state[0] = "DOWN"
	} else if v.Busy {
		state[0] = "ALLOCATED"
	}
	for _, flag := range []struct {
		name string
		set  bool
	}{{"DRAIN", v.Drain}, {"INVALID_REG", n.invalid}, {"MAINTENANCE", n.maintenance || n.reserved}, {"POWERED_DOWN", v.Off}, {"REBOOT_ISSUED", v.Rebooting}, {"NOT_RESPONDING", v.NotResponding}} {
		if flag.set {
			state = append(state, flag.name)
		}
	}
	v.State = strings.Join(state, "+")
	return v
}

// catchUp plays what happened to the node since the last call, in the order that matters: a timeout
// before the boot that it outlasts.
func (c *Cluster) catchUp(n *node) {
	n.jobs = slices.DeleteFunc(n.jobs, func(j cluster.Job) bool { return !j.End.After(c.now) })
	timeout := n.rebootIssuedAt.Add(c.settings.ResumeTimeout)
	if !n.rebootIssuedAt.IsZero() && !timeout.After(c.now) && (n.upAt.IsZero() || n.upAt.After(timeout)) {
		// Slurm 22.05 drops the drain here.
		n.rebootIssuedAt = time.Time{}
		n.drain = false
		n.down = true
		n.reason += " : reboot timed out"
	}
	if !n.upAt.IsZero() && !n.upAt.After(c.now) {
		c.finishBoot(n)
	}
	if n.invalid && n.running() { // slurmd keeps registering, and Slurm writes the reason each time
		n.drain = true
		n.reason = "gres/gpu count reported lower than configured (7 < 8)"
	}
	c.schedule(n)
}

func (c *Cluster) startBoot(n *node) {
	n.jobs = nil
	if n.dead = n.hangs; !n.dead {
		n.upAt = c.now.Add(n.boot)
	}
}

func (c *Cluster) finishBoot(n *node) {
	n.bootedAt, n.upAt, n.noSlurmd = n.upAt, time.Time{}, false
	n.boots++
	n.mend(step.Reboot)
	switch {
	case n.off:
		n.off, n.down = false, false
	case n.short: // Slurm does not take that for the end of its reboot
	case !n.rebootIssuedAt.IsZero():
		n.rebootIssuedAt, n.down = time.Time{}, false
	case c.settings.ReturnToService == 2:
		n.down = false
		if !n.drain {
			n.reason = ""
		}
	default:
		n.down = true
		if n.reason == "" {
			n.reason = "Node unexpectedly rebooted"
		}
	}
	n.invalid = n.short
}

// schedule starts a queued job the moment Slurm would.
func (c *Cluster) schedule(n *node) {
	if n.queued && len(n.jobs) == 0 && !n.reserved && n.view().Available() && !c.meetsWindow(n, queuedJobLength) {
		n.queued = false
		c.addJob(n, queuedJobLength)
		c.did(JobStart, n)
	}
}

func (c *Cluster) addJob(n *node, length time.Duration) {
	c.submit(JobSpec{Nodes: []string{n.name}, Length: length}).filler = true
}

func (n *node) resume() {
	n.drain, n.down, n.reason, n.rebootIssuedAt = false, false, "", time.Time{}
}
