package sim

import "time"

// LoadStart is what a witness is told for each node of a load test.
const LoadStart = "load"

// Truth is a node as it really is, whatever Slurm shows or nodemend believes.
type Truth struct {
	Name, Reason, Host string
	Drain, Down        bool
	// Away: powered down, or gone from Slurm.
	Away, Maintenance, Reserved, Exempt bool
	Running, Booting, Slurmd            bool
	Busy, Loaded                        bool
	// SwitchedOff: stopped through its provider. Unlisted: gone from Slurm.
	SwitchedOff, Unlisted bool
	BootedAt              time.Time
	// ReportedHost is that of its latest report, unless the cloud has turned that down.
	ReportedHost string
	ReportOpen   bool
}

func (c *Cluster) truthOf(n *node) Truth {
	t := Truth{
		Name: n.name, Reason: n.reason, Host: n.host, Drain: n.drain, Down: n.down,
		Away: n.off || n.absent, Maintenance: n.maintenance, Reserved: n.reserved, Exempt: n.exempt,
		Running: n.running(), Booting: !n.upAt.IsZero(), Slurmd: n.running() && !n.noSlurmd,
		Busy: len(n.jobs) > 0, Loaded: n.loadedUntil.After(c.now), BootedAt: n.bootedAt, SwitchedOff: n.deallocated, Unlisted: n.absent,
	}
	if r := n.report; r != nil && r.verdict != verdictRejected && r.verdict != verdictThrottled {
		t.ReportedHost, t.ReportOpen = r.host, r.verdict == ""
	}
	return t
}

// Truth returns a node as it is now.
func (c *Cluster) Truth(name string) Truth {
	defer c.enter()()
	return c.truthOf(c.byName[name])
}

// Witness has see told of each Action, new reason and load test, with the node as it was just before.
// see must not call the cluster.
func (c *Cluster) Witness(see func(action string, before Truth)) {
	defer c.enter()()
	c.witness = see
}

func (c *Cluster) tell(action string, n *node) {
	if c.witness != nil {
		c.witness(action, c.truthOf(n))
	}
}
