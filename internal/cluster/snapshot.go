package cluster

import "time"

// Snapshot is one poll of the whole cluster.
type Snapshot struct {
	// Began is when the poll started. What changed after that may be missing from it.
	Began time.Time
	Nodes []Node
	// ControllerStart is when slurmctld started; a new value means that it may have lost recent drains.
	ControllerStart time.Time
	ResumeTimeout   time.Duration
	// Reserved lists the nodes that have a reservation of nodemend's, even if Slurm no longer has the node.
	Reserved []string
	// Windows names the reservations that nodemend has made ahead of a maintenance.
	Windows []string
	// Warnings are what the backend needs a person for, each with the way out.
	Warnings []string
}
