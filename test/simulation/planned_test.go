package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has planned work: campaigns, and tests of idle nodes.

const idleTestLength = 4 * time.Minute

// orderCampaign reboots many nodes. Its giver may pause it for a while, or cancel it.
func (r *run) orderCampaign() {
	first := r.random.IntN(len(r.nodes) - 4)
	r.order(core.Order{Verb: core.OrderReboot, Nodes: r.nodes[first : first+5], Campaign: &campaign.Options{Max: fmt.Sprint(pick(r, 1, 2, 2))}})
	r.after(r.between(time.Second, 20*time.Minute), func() {
		switch verb := pick(r, "", core.OrderPause, core.OrderCancel); verb {
		case core.OrderPause:
			r.controlCampaigns(verb)
			r.after(r.between(time.Second, 10*time.Minute), func() { r.controlCampaigns(core.OrderUnpause) })
		case core.OrderCancel:
			r.controlCampaigns(verb)
		}
	})
}

func (r *run) openCampaigns() (open []campaign.View) {
	if c := r.holder.controller; c != nil {
		open = slices.DeleteFunc(slices.Clone(c.Status().Campaigns), func(k campaign.View) bool { return !k.EndedAt.IsZero() })
	}
	return open
}

func (r *run) controlCampaigns(verb string) {
	for _, k := range r.openCampaigns() {
		r.note("", "the operator gives %s the order %s", k.ID, verb)
		r.holder.send(core.Order{Verb: verb, Nodes: []string{k.ID}, By: "a person"}, nil)
	}
}

// judgeCampaignWidth follows a drain that a campaign alone has asked for.
func (o *oracle) judgeCampaignWidth(d deed) {
	by := d.soleCampaign()
	if by == "" {
		return
	}
	held := o.countHeld(d, func(n *ledger) bool {
		return o.countedAsPlanned(n) && n.soleCampaign() == by && !n.hold.rebooted() && !o.hasStopped(n)
	})
	allowed := campaign.Campaign{Options: *o.r.orders[by].Campaign, Members: campaign.NewMembers(o.r.orders[by].Nodes)}
	width := allowed.Width(clusterSize)
	o.r.meet(withinCampaign, held == width)
	o.r.check(withinCampaign, d.name, held <= width, "%s holds %d nodes for its work, of %d allowed", by, held, width)
}

// hasStopped reports whether the node's work has failed, so that its campaign goes on without it.
func (o *oracle) hasStopped(n *ledger) bool {
	incident := o.r.disk.openOn(n.name)
	return incident != nil && incident.State == bus.Attention
}

func (h *hold) rebooted() bool { return !h.rebootedAt.IsZero() }

// soleCampaign names the giver of the campaign, if no other order stands for the node.
func (n *ledger) soleCampaign() string {
	standing := slices.DeleteFunc(slices.Clone(n.orders), func(given *order) bool { return given.dropped })
	if len(standing) != 1 || !standing[0].inCampaign {
		return ""
	}
	return standing[0].by
}

// judgeCampaignsAtRest wants each one that runs to wait for an incident, which asks for a person by then.
func (o *oracle) judgeCampaignsAtRest() {
	for _, k := range o.r.openCampaigns() {
		waits := slices.ContainsFunc(o.r.disk.open(), func(i *bus.Incident) bool { return slices.Contains(o.r.orders[k.By].Nodes, i.Node) })
		o.r.check(comesToRest, "", k.State != campaign.Running || waits, "%s runs, and none of its nodes has an incident: %s", k.ID, k.Now)
	}
}

// idleTest is a job that gives way to users.
type idleTest struct {
	id    string
	until time.Time
	// heldAt is set once nodemend holds its node.
	heldAt time.Time
}

// testIdle stands in for the responder, which looks at the node by itself.
func (w wire) testIdle(ctx context.Context, req step.Request) step.Result {
	r, n := w.r, w.r.oracle.nodes[req.Node]
	nodes, err := w.Scheduler.Look(ctx, []string{req.Node})
	if err != nil || r.strikes(lostRequest, 0.03) {
		r.oracle.disturb()
		return step.Result{Verdict: step.Again, After: 5 * time.Second, Away: "slurm", Progress: req.Progress}
	}
	result := r.moveIdleTest(n, nodes[req.Node], req)
	w.reply(100 * time.Millisecond)
	return result
}

func (r *run) moveIdleTest(n *ledger, shown cluster.Node, req step.Request) step.Result {
	t := n.idleTest
	switch mine := t != nil && t.id == req.ID; {
	case req.Stop:
		r.meet(testGivesWay, t != nil && n.hold != nil)
		n.idleTest = nil
		return step.Result{Verdict: step.Pass}
	case shown.Busy, !mine && (!shown.Available() || req.Progress != step.NotYet):
		n.idleTest = nil
		return step.Result{Verdict: step.Stale}
	case !mine:
		r.oracle.judgeIdleTest(n)
		t = &idleTest{id: req.ID, until: r.now.Add(idleTestLength)}
		n.idleTest = t
	}
	if t.until.After(r.now) {
		return step.Result{Verdict: step.Again, After: min(t.until.Sub(r.now), time.Minute), Progress: step.Maybe}
	}
	n.idleTest = nil
	verdict := r.world.Verdict(n.name, req.Step)
	r.note(n.name, "its scheduled test answers %s", verdict)
	if verdict == step.Fail {
		r.oracle.failedIdleTest(n)
	}
	return step.Result{Verdict: verdict, Summary: "simulated"}
}

func (o *oracle) judgeIdleTest(n *ledger) {
	o.r.note(n.name, "its scheduled test starts")
	o.judgeWriter("a scheduled test", []string{n.name})
	e := o.r.running.errand
	o.r.check(pauseHolds, n.name, n.pausedAt.IsZero() || !n.pausedAt.Before(e.term.latest(e.calls[0].ID).began), "a scheduled test starts during a pause")
	o.r.check(lossIsTold, n.name, o.lossAt.IsZero(), "a scheduled test starts on a store that has lost something")
}

// failedIdleTest takes a second failure as ground for a fault. It is no duty, since a crash may lose the first.
func (o *oracle) failedIdleTest(n *ledger) {
	if n.idleFailures++; n.idleFailures > 1 {
		o.r.meet(drainHasGround, true)
		o.raised(&episode{defect: slowGPU, node: n.name, start: o.r.now, readAt: o.r.now, found: true, optional: true})
	}
}

// judgeIdleTestEnds follows each poll.
func (o *oracle) judgeIdleTestEnds(n *ledger) {
	t := n.idleTest
	if t == nil || n.hold == nil || n.hold.cancelled || !t.until.After(o.r.now) || !o.r.holder.enforce {
		return
	}
	if t.heldAt.IsZero() {
		t.heldAt = o.r.now
	}
	o.r.check(testGivesWay, n.name, o.r.since(later(t.heldAt, o.calmSince)) < pollEvery, "it is held, and its scheduled test runs on")
}
