package simulation

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// meet counts a rule as met if the situation that it is about has arisen.
func (r *run) meet(about rule, arose bool) {
	if arose {
		r.met.add(string(about))
	}
}

// meetRestraints follows each poll. Many rules are kept by doing nothing, and those are met only when
// there was something to do for a whole poll, and the rule's own cause stood in the way.
func (o *oracle) meetRestraints() {
	latest, enforce := o.policies[len(o.policies)-1], o.r.holder.enforce
	for _, name := range o.r.nodes {
		n := o.nodes[name]
		waiting := slices.ContainsFunc(n.episodes, func(e *episode) bool {
			return e.open() && e.endReadAt.IsZero() && o.r.since(e.readAt) > pollEvery
		})
		if !waiting {
			continue
		}
		truth := o.r.world.Truth(name)
		if h := n.hold; h != nil {
			o.r.meet(onlySeenCleared, h.issue == brokenRAID.issue && h.remediedAt.IsZero())
			o.r.meet(jobsLive, truth.Busy && n.failedAt.After(h.since))
			o.r.meet(unknownNoGround, n.unknownAt.After(h.since) && !n.failedSince(h.since))
			o.r.meet(reportHasGround, n.unknownAt.After(h.since) && !n.failedSince(h.since) && h.issue == fallenGPU.issue)
			o.r.meet(sameMachine, n.failedAt.After(h.since) && n.failedOn != truth.Host && !h.reported)
			o.r.meet(keepsPlaybook, truth.Busy && latest.requeues && slices.ContainsFunc(n.episodes, func(e *episode) bool {
				return e.defect == overheated && e.open() && !e.mayRequeue
			}))
			continue
		}
		causes := map[rule]bool{
			theirDrain: takenByPerson(truth), absentLeftAlone: truth.Away || truth.Maintenance, observeOnly: !enforce,
			pauseHolds: !n.pausedAt.IsZero(), silenceHolds: o.r.now.Before(n.silence.until),
			brokenGateDenies: latest.brokenGate && !latest.since.IsZero(),
		}
		o.meetSoleCause(causes)
	}
}

func (o *oracle) meetSoleCause(causes map[rule]bool) {
	var applying []rule
	for about, applies := range causes {
		if applies {
			applying = append(applying, about)
		}
	}
	if len(applying) == 1 {
		o.r.meet(applying[0], true)
	}
}

// meetCrash is for the end of a nodemend that has left work half done.
func (o *oracle) meetCrash() {
	o.r.meet(nothingLost, int(o.r.disk.checkpoint.Cursor) < len(o.r.disk.events))
	for _, n := range o.nodes {
		if h := n.hold; h != nil {
			o.r.meet(rebootedOnce, n.unanswered == step.Reboot)
			o.r.meet(reportedOnce, n.unanswered == step.Replace)
		}
	}
}
