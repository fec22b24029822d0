package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// loadLength is how long every simulated load test takes.
const loadLength = time.Minute

type load struct {
	nodes []*node
	until time.Time
}

// loadTest runs on its own, as a real one does, until it ends or is stopped.
func (c *Cluster) loadTest(req step.Request) step.Result {
	run := c.loads[req.ID]
	if req.Stop {
		if run != nil && run.until.After(c.now) {
			run.end(c.now)
		}
		return step.Resultf(step.Pass, "stopped")
	}
	if run == nil {
		first, failure := c.reachNode(req)
		if first == nil {
			failure.Progress = step.NotYet
			return failure
		}
		run = c.startLoad(req, first)
	}
	if run.until.After(c.now) {
		return step.Result{Verdict: step.Again, Summary: "running", After: run.until.Sub(c.now), Progress: step.Maybe}
	}
	r := Script{}.result(req.Step)
	for _, n := range run.nodes {
		if script := n.scripts[req.Step]; script.Verdict != "" && script.Verdict != step.Pass {
			r.Verdict, r.Summary = script.Verdict, cmp.Or(script.Summary, r.Summary)
		}
	}
	if slices.ContainsFunc(run.nodes, func(n *node) bool { return n.badSwitch != run.nodes[0].badSwitch }) {
		r.Verdict = step.Fail
	}
	return r
}

func (c *Cluster) startLoad(req step.Request, first *node) *load {
	run := &load{nodes: []*node{first}}
	for _, peer := range req.Peers {
		run.nodes = append(run.nodes, c.byName[peer])
	}
	for _, n := range run.nodes {
		c.tell(LoadStart, n)
		if v := n.view(); !v.StillHeld() || v.Busy || n.loadedUntil.After(c.now) {
			c.breach(n, "it got a load test though busy, under another, or not nodemend's")
		}
	}
	c.loads[req.ID] = run
	run.end(c.now.Add(loadLength))
	return run
}

func (l *load) end(at time.Time) {
	l.until = at
	for _, n := range l.nodes {
		n.loadedUntil = at
	}
}
