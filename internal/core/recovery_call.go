package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// This file sends the calls of a recovery's step, and takes their answers.

func (r *recovery) callID() string { return r.view.ID + "/1" }

// sendRestart puts out a call. One that is armed may requeue the job, and is stored as "may have happened" in the same commit.
func (c *Core) sendRestart(r *recovery, inc *incident, armed bool) {
	restart := &step.Restart{Job: r.Job, EvenIfFailed: r.Cause.EvenIfFailed, KeepFor: c.policy.Limits.KeepFor()}
	request := step.Request{
		ID: r.callID(), Step: step.RestartJob, Node: r.view.Node, Action: true, Stop: !armed, Restart: restart, Memo: r.Memo, Progress: r.Progress,
		Now: c.clock.Now, ClockOffset: c.clock.Offset(), Incident: bus.Incident{ID: r.view.Incident, Scope: bus.ScopeNode, Node: r.view.Node},
	}
	if armed || (inc != nil && r.view.State == bus.JobLeft && c.obstacle(inc, acts) == nil) {
		request.Incident = c.viewForStep(inc)
		restart.Tell = explain.ToOwner(r.view)
	}
	if armed {
		restart.SpareReservation = c.policy.Limits.Spares()
		restart.Suspect, restart.Spares = c.sparesFor(r)
		r.Progress = step.Maybe
		c.saveJob(r)
	}
	r.out, r.armed = true, armed
	c.out.Calls = append(c.out.Calls, request)
}

// sparesFor lists those of the job's nodes that have an incident, and others like the faulty one: the idle first, and then by rack.
func (c *Core) sparesFor(r *recovery) (suspect, spares []string) {
	suspect = slices.DeleteFunc(slices.Clone(r.Job.Nodes), func(name string) bool { return c.open[name] == nil })
	faulty, rack := c.nodes.Node(r.view.Node), c.nodes.RackOf(r.view.Node)
	var ranks [4][]string
	for _, name := range c.nodes.Names {
		n := c.nodes.Node(name)
		if c.open[name] != nil || !n.Available() || n.Gres != faulty.Gres || !slices.Contains(n.Partitions, r.Job.Partition) {
			continue
		}
		rank := 0
		if n.Busy {
			rank += 2
		}
		if c.nodes.RackOf(name) != rack {
			rank++
		}
		ranks[rank] = append(ranks[rank], name)
	}
	spares = slices.Concat(ranks[:]...)
	return suspect, spares[:min(len(spares), len(suspect)+extraSpares)]
}

// restartAnswered takes the answer, if it is a recovery's.
func (c *Core) restartAnswered(a Answer) {
	id, _, _ := strings.Cut(a.ID, "/")
	r := c.recoveries.byID[id]
	if r == nil || !r.out {
		return
	}
	r.out, r.due, r.onPoll = false, c.clock.Now.Add(cmp.Or(a.After, retryJobAfter)), a.OnPoll || a.After == 0
	summary := text.Line(a.Summary, maxSummary)
	r.leaving = len(a.Attempts) > 0 && a.Attempts[0].State == cluster.JobCompleting
	c.takeRestartProgress(r, a.Result)
	if len(a.Evidence) > 0 && a.Away == "" {
		c.logJob(r, bus.Entry{Kind: bus.KindAction, Step: step.RestartJob, Verdict: string(a.Verdict), Text: summary, Evidence: shownEvidence(a.Evidence)})
	}
	c.takeRestartVerdict(r, a.Result, summary)
}

func (c *Core) takeRestartVerdict(r *recovery, a step.Result, summary string) {
	switch {
	case a.Verdict == step.Pass && len(a.Attempts) > 0:
		r.view.NewNodes = cluster.Compress(a.Attempts[0].Nodes)
		r.view.RanAgainAt = times.Earliest(times.Latest(a.Attempts[0].Start, r.view.RequeuedAt), c.clock.Wall)
		c.closeRecovery(r, bus.JobRunning, summary)
	case a.Verdict == step.Pass || a.Verdict == step.Fail:
		c.closeRecovery(r, bus.JobEnded, summary+text.Suffix("; it was not restarted, since ", r.Cause.Objection))
	case a.Permanent:
		c.restartRefused(r, summary)
	case a.Recovery != "":
		c.showJob(r, a.Recovery, summary, explain.JobNext(a.Recovery))
	}
}

func (c *Core) takeRestartProgress(r *recovery, result step.Result) {
	if result.Memo == nil {
		return // the call got nowhere, and may have been cut off
	}
	if r.Progress != result.Progress || string(r.Memo) != string(result.Memo) {
		r.Progress, r.Memo = result.Progress, result.Memo
		c.saveJob(r)
	}
	if r.Progress == step.Done && r.RequeuedAt.IsZero() {
		r.RequeuedAt, r.view.RequeuedAt = c.clock.Now, c.clock.Wall
		if inc := c.byID[r.view.Incident]; inc != nil {
			c.log(inc, bus.Entry{Kind: bus.KindAction, Step: step.RestartJob, Verdict: string(step.Pass), Text: fmt.Sprintf("job %s of %s is requeued", r.view.Job, r.view.User)})
			c.out.WantPoll = true
		}
	}
}

// restartRefused leaves the job to a person.
func (c *Core) restartRefused(r *recovery, why string) {
	if r.Cause.Objection == "" {
		r.Cause.Objection, r.due = why, time.Time{}
		c.saveJob(r)
	}
}
