package core

import (
	"cmp"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// moveStep is the deallocation that a replace can want.
func moveStep() rules.Step {
	return rules.Step{Name: step.Deallocate, Spec: step.Spec{Kind: step.KindAction, NeedsIdle: true, Disrupts: true, Moves: true}}
}

func (inc *incident) wantsMove() bool { return inc.Wanted != nil && inc.Wanted.Step.Moves }

// moving reports whether the VM is being moved. That step looks for the new host by itself.
func (inc *incident) moving() bool { return inc.wantsMove() && inc.rebootUnderWay() }

// hostInDoubt holds the move back while the node has started anew and its host has not been read.
// It may be a sound machine's by now, and a VM keeps its id when it moves.
func (c *Core) hostInDoubt(inc *incident) bool {
	node := c.fleet.nodes[inc.view.Node]
	anew := !node.SlurmdStart.Equal(inc.SeenStart)
	if node.Name == "" || (node.Off && !node.PoweringUp) || (!anew && !node.PoweringUp) {
		return false
	}
	c.dropUnstarted(inc)
	c.show(inc, status{
		state: bus.Waiting, reason: "the VM must leave its host, but it has started anew, and which host it is on has not been read yet",
		next: "it goes on once the transport answers; or deallocate and start the VM yourself",
	})
	return true
}

// moved follows the deallocation's verdict: a pass on a new host, and a failure on the old one.
func (c *Core) moved(inc *incident, r step.Result) {
	inc.Silent, inc.SeenStart = false, c.fleet.nodes[inc.view.Node].SlurmdStart
	if r.Identity != nil && storable(*r.Identity) {
		c.sighted(inc.view.Node, *r.Identity)
		if c.cameBackOn(inc, *r.Identity) {
			return
		}
	}
	c.answerWanted(inc, step.Fail)
}

// retryMove takes a retry, where the VM should have left its host and has not, to mean another move.
// Checks that pass after a boot are no ground to use a host that the cloud has given up.
func (c *Core) retryMove(inc *incident) bool {
	cl := inc.Call
	if cl == nil || !cl.Reported || cl.Wanted == "" {
		return false
	}
	cl.Wanted, cl.due = "", c.now
	c.save(inc)
	return true
}

// leftOff is what to tell a person of a move that ends half way; otherwise it is "".
func (inc *incident) leftOff() string {
	if cl := inc.Call; cl == nil || !cl.Step.Moves || cl.Progress != step.Maybe {
		return ""
	}
	return "the VM may be deallocated or powered down, and has not been started again: " + cmp.Or(inc.view.Identity.ResourceID, inc.view.Node)
}
