package simulation

import (
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// leftOff is what people are told of a machine that may be off.
const leftOff = "has not been started again"

// leftToProvider follows a request after which the provider starts the machine by itself.
func (o *oracle) leftToProvider(node string) { o.nodes[node].switchedOffBy = "" }

// judgeLeftOff follows the close of a node's incident.
func (o *oracle) judgeLeftOff(n *ledger, closed *bus.Incident) {
	if truth := o.r.world.Truth(n.name); n.switchedOffBy == closed.ID && truth.SwitchedOff && !truth.Away {
		o.r.meet(notLeftOff, true)
		o.r.check(notLeftOff, n.name, strings.Contains(closed.Reason, leftOff), "its incident closes, and does not say that the machine is off: %s", closed.Reason)
	}
}

// judgeCloudOutage follows the commit of an answer. An incident that still waits for the cloud must be shown to.
func (o *oracle) judgeCloudOutage(t *term, req step.Request, result step.Result) {
	if result.Away != cloudName {
		return
	}
	incident := o.r.disk.openOn(req.Node)
	if incident != nil && incident.ID == req.Incident.ID && incident.Issue == req.Incident.Issue && o.isUnhindered(t, o.nodes[req.Node]) {
		o.judgeOutage(t, cloudOutageShown, cloudName)
	}
}

// isUnhindered reports whether nothing that people or Slurm have done can be what the node's work waits for.
func (o *oracle) isUnhindered(t *term, n *ledger) bool {
	truth, status := o.r.world.Truth(n.name), t.controller.Status()
	return n.hold != nil && !truth.Away && !truth.Maintenance && status.Pause == nil && len(status.Pauses)+len(status.Silences) == 0
}
