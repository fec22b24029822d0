package backtest

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// causeGroup is the alert of a fault that many nodes' faults have raised.
	causeGroup = "group"
	// maxNudges is how often a repaired node is sent to its checks before it is left as it is.
	maxNudges = 3
	// maxFruitless is how many checks in a row must fail with no consequence before the next is put off.
	maxFruitless = 2
)

// health is what the history's alerts say of an incident's target.
type health struct {
	// firing: one of its alerts is. grouped: it has a fault that lasts while its members' alerts do.
	firing, grouped bool
	// faultySince is zero if no alert has raised the incident.
	faultySince time.Time
	nudges      int
	nudged      bool
	// fruitless counts the checks since anything else happened, and putOff is the one that waits for that.
	fruitless int
	putOff    *dispatch.Job
}

func (t *tally) takeHealth(now time.Time, inc *incident, c *bus.Change) {
	firing := c.State != bus.Closed && slices.ContainsFunc(c.Faults, func(f bus.Fault) bool {
		return f.Firing && (t.alertNames[f.Alert] || t.alertNames[f.Labels[inhibit.AlertName]])
	})
	grouped := slices.ContainsFunc(c.Faults, func(f bus.Fault) bool { return f.Alert == causeGroup && f.Rule == "" })
	if (firing && !inc.firing) || (grouped && !inc.grouped) {
		inc.faultySince, inc.nudges = now, 0
	}
	if inc.firing {
		t.faultyMembers[inc.view.Parent]--
	}
	if firing {
		t.faultyMembers[c.Parent]++
	}
	inc.firing, inc.grouped, inc.nudged = firing, grouped, false
	if slices.ContainsFunc(c.Entries, func(e bus.Entry) bool { return e.Kind != bus.KindCheck && e.Kind != bus.KindState }) {
		inc.fruitless = 0
	}
}

func (t *tally) faulty(inc *incident) bool {
	return inc.firing || (inc.grouped && t.faultyMembers[inc.view.ID] > 0)
}

// assumes reports whether the incident's results come from the world, and not from a recorded run.
func (r *replay) assumes(inc *incident) bool { return r.store == nil || r.script.astray[inc.target] }

// putOff keeps back a check that would only fail once more, until something happens to its incident.
// A playbook's recheck would otherwise cost hundreds of turns for each day that an alert fires.
func (r *replay) putOff(job *dispatch.Job) bool {
	call := job.Request()
	inc := r.tally.open[call.Incident.ID]
	if inc == nil || !r.tally.faulty(inc) || !inc.needsPerson || call.Action || call.Stop || call.Step == step.Identity || call.Step == step.Jobs ||
		call.Step == step.HitJobs || len(r.script.verdicts[stepOnTarget{call.Step, inc.target}]) > 0 {
		return false
	}
	inc.fruitless++
	if inc.fruitless <= maxFruitless {
		return false
	}
	inc.putOff = job
	return true
}

// follow comes after each change of the incident, or of one of its members.
func (r *replay) follow(inc *incident) {
	faulty := r.tally.faulty(inc)
	if job := inc.putOff; job != nil && (inc.fruitless == 0 || !faulty) {
		inc.putOff = nil
		r.At(r.now(), func() { r.schedule(job) }) // after the calls of this turn
	}
	if faulty || inc.faultySince.IsZero() || inc.nudged || inc.nudges >= maxNudges || !r.assumes(inc) {
		return
	}
	if order, needed := r.repaired(&inc.view); needed {
		inc.nudges, inc.nudged = inc.nudges+1, true
		r.Send(controller.Message{Input: order})
	}
}

// repaired is the order of a person who has mended the target, if the incident would not go on without one.
func (r *replay) repaired(view *bus.Incident) (order core.Order, needed bool) {
	order = core.Order{Nodes: []string{view.Node}, By: "the backtest"}
	node, _ := r.world.Node(view.Node)
	switch {
	case view.State == bus.Working || view.State == bus.Closed:
	case view.Report != "":
		order.Verb, order.Done = core.OrderReplace, true
	case view.Action != "" && view.Drained && view.Node != "":
		order.Verb = core.OrderUndrain // a latched fault would still wait for its remedy
	case view.State == bus.Attention && (view.Drained || !node.TakenOut()):
		// A retry would take over somebody else's drain.
		order.Verb, order.Nodes = core.OrderRetry, []string{view.ID}
	}
	return order, order.Verb != ""
}
