package sim

import (
	"cmp"
	"context"

	"github.com/nodemend/nodemend/internal/step"
)

// mounts answers for a node's first mount by the script of the storage check. Login nodes fail together.
func (c *Cluster) mounts(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	var script Script
	if c.byName[req.Node] == nil {
		script.Verdict = c.loginMounts
	} else if n, failure := c.reachNode(req); n != nil {
		script = n.scripts[step.CheckStorage]
	} else {
		return failure
	}
	if c.filesystemFull {
		script = Script{Verdict: step.Fail, Summary: "it is full"}
	}
	r := script.result(req.Step)
	if r.Verdict == step.Fail {
		r.MountFaults = []step.MountFault{{Path: cmp.Or(req.With[step.Mountpoint], req.Checks.Storage.Mounts[0].Path), Shared: c.filesystemFull}}
	}
	return r
}
