// Package nodecheck is `nodemend check`: it runs the read-only checks on some nodes, now. It drains
// nothing, puts no load on a node, and writes to none.
package nodecheck

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/probe/baseline"
	"github.com/nodemend/nodemend/internal/step"
)

// The bounds of Job.Parallel.
const (
	DefaultParallel = 32
	MaxParallel     = 512
)

const (
	// atOncePerNode leaves most of an agent's slots to repairs.
	atOncePerNode = 4
	// A check that wants another look gets it, unless that would be a long watch.
	maxLooks    = 4
	longestWait = 15 * time.Second
)

// Job is one run.
type Job struct {
	Nodes  []cluster.Node
	Checks []Check
	Policy *step.Checks
	// Kinds are those that a running server has learned.
	Kinds []baseline.Kind
	// Connect gives the way to one node, which serves the identity step and all its checks.
	// The requests are those that it will get.
	Connect func(requests []step.Request) func() step.Func
	// Parallel is how many nodes are asked at once.
	Parallel int
	// Progress is called, by one goroutine at a time, whenever a node has been read or checked.
	Progress func(read, checked int)
}

// target is one node in the course of a run.
type target struct {
	cluster.Node
	run step.Func
	// identity is unknown and Unreachable if the node cannot be checked at all.
	identity step.Result
	rows     []Row
}

// Run reads every node, and then judges each beside the others. What the end of ctx cuts short is unknown.
func (j Job) Run(ctx context.Context) Report {
	targets := make([]*target, len(j.Nodes))
	for i, n := range j.Nodes {
		targets[i] = &target{Node: n}
	}
	survey := step.Request{Step: step.Identity, With: step.IdentityAlone(), Checks: j.Policy}
	requests := []step.Request{survey}
	for _, c := range j.Checks {
		requests = append(requests, step.Request{Step: c.Name, With: c.With, Checks: j.Policy})
	}
	connect := j.Connect(requests)

	j.each(targets, func(done int) { j.Progress(done, 0) }, func(t *target) {
		t.run = connect()
		if t.Off {
			t.identity = step.Result{Verdict: step.Unknown, Summary: "Slurm shows the node powered down", Unreachable: true}
		} else {
			t.identity = t.ask(ctx, survey)
		}
	})
	peers := learn(j.Kinds, targets)
	j.each(targets, func(done int) { j.Progress(len(targets), done) }, func(t *target) {
		t.check(ctx, requests[1:], peers.Checks(j.Policy, t.Name))
		t.run = nil // and with it all that was read
	})

	report := Report{Verdict: step.Pass}
	for _, t := range targets {
		report.Rows = append(report.Rows, t.rows...)
	}
	for _, row := range report.Rows {
		report.Verdict = worse(report.Verdict, row.Verdict)
	}
	return report
}

func (j Job) each(targets []*target, progress func(done int), do func(*target)) {
	var group errgroup.Group
	group.SetLimit(j.Parallel)
	var counting sync.Mutex
	done := 0
	for _, t := range targets {
		group.Go(func() error {
			do(t)
			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done)
			return nil
		})
	}
	_ = group.Wait() // the targets hold the errors
}

func (t *target) check(ctx context.Context, requests []step.Request, policy *step.Checks) {
	t.rows = make([]Row, len(requests))
	var group errgroup.Group
	group.SetLimit(atOncePerNode)
	for i, req := range requests {
		req.Checks = policy
		if t.identity.Identity != nil {
			req.Incident.Identity = *t.identity.Identity
		}
		group.Go(func() error {
			result := t.identity
			if !result.Unreachable {
				result = t.ask(ctx, req)
			}
			t.rows[i] = rowOf(t.Name, req.Step, result)
			return nil
		})
	}
	_ = group.Wait() // the rows hold the errors
	if !policy.Storage.On(t.Name) && len(t.rows) > 1 {
		t.rows = slices.DeleteFunc(t.rows, func(row Row) bool { return row.Check == step.CheckStorage && row.Verdict == step.Unknown })
	}
}

// ask runs a step as an observed incident would, so that it writes nothing.
func (t *target) ask(ctx context.Context, req step.Request) (result step.Result) {
	req.Node, req.StartedAt = t.Name, time.Now()
	req.Incident = bus.Incident{Observed: true, Identity: req.Incident.Identity}
	for look := 1; ctx.Err() == nil; look++ {
		req.Now = time.Now()
		if bug := step.Try(func() { result = t.run(ctx, req) }); bug != nil {
			return step.Resultf(step.Unknown, "%v", bug)
		}
		if ctx.Err() != nil {
			break
		}
		if result.Verdict != step.Again || result.Wants != "" || result.After > longestWait || look == maxLooks {
			result.Evidence = nil
			return result
		}
		if result.Memo != nil {
			req.Memo = result.Memo
		}
		select {
		case <-time.After(result.After):
		case <-ctx.Done():
		}
	}
	return step.Resultf(step.Unknown, "not checked before --timeout or an interrupt")
}
