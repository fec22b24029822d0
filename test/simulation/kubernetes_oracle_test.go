package simulation

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/sim"
)

// The situations of the holder that the seeds must reach.
const (
	orphanPutBack      = "holder: the drain of a cancelled incident is put back"
	cordonLiftedForPod = "holder: a cordon is lifted for a new pod"
)

var kubernetesSituations = []string{orphanPutBack, cordonLiftedForPod}

// podSettlesIn is how long after a pod is ready a resume cannot be told from the operator's doing.
const podSettlesIn = time.Minute

// podLedger is the oracle's record of one pod and its host.
type podLedger struct {
	// unguardedAt is set while its hold lacks the reservation or the cordon, and markedAt while its host has marks with no hold.
	unguardedAt, markedAt time.Time
	// recordedAt is when a hold was last written on its host.
	recordedAt time.Time
}

// beforeWrite comes just before the operator or a pod changes the node in Slurm.
func (k *kubernetes) beforeWrite(p *pod) {
	n, truth := k.r.oracle.nodes[p.Node], k.r.world.Truth(p.Node)
	k.r.meet(holdOutlivesPod, n.hold != nil && truth.Reserved)
	n.shownReason, n.overwrittenAt = "", k.r.now
	if h := n.hold; h != nil {
		h.mayLapse = h.mayLapse || !truth.Reserved
	} else {
		k.r.oracle.touched(p.Node)
	}
}

// judge wants a reservation and a cordon for each hold, and no mark without one.
func (k *kubernetes) judge(p *pod, truth sim.Truth) {
	r, n := k.r, k.r.oracle.nodes[p.Node]
	able := r.holder.enforce && !r.holder.ended && r.holder.pollFailures == 0
	held := n.hold != nil && n.heldIn(truth) && (taggedDrain(truth) || !n.hold.firstKnownAt.IsZero()) && !truth.Away
	if held && invalidRegistration(truth) && (n.hold.cancelled || n.forgotten) {
		held = false // with neither a tag nor an incident, the drain is Slurm's own
	}
	guarded := truth.Reserved && (p.host.Cordon || p.Pending)
	r.lasts(&p.unguardedAt, able && held && !guarded)
	r.check(holdOutlivesPod, p.Node, !r.oracle.overdue(p.unguardedAt), "it is held, with reserved=%v and cordon=%v", truth.Reserved, p.host.Cordon)

	stray := able && n.hold == nil && !taggedDrain(truth) && !invalidRegistration(truth) && !truth.Away && p.isMarked()
	r.meet(hostFreed, stray && p.markedAt.IsZero())
	r.lasts(&p.markedAt, stray)
	// The holder waits for a second poll before it frees a host.
	late := stray && r.oracle.overdue(p.markedAt.Add(pollEvery))
	if r.allows(resumeOnPod, p.Node, late && n.taken != nil && !n.taken.returned && drainedForUpdate(truth) && r.disk.openOn(p.Node) != nil) {
		n.revive() // the operator's drain has hidden a person's resume
		return
	}
	r.check(hostFreed, p.Node, !late, "its host has %+v", p.host.Marks)
}

// drainedForUpdate is the operator's drain that stands in for nodemend's until the node's jobs have ended.
func drainedForUpdate(t sim.Truth) bool {
	return t.Drain && t.Reason == operatorPrefix+pendingUpdate
}

func (p *pod) isMarked() bool { return p.host.Cordon || p.host.Labelled }

// stranded names a node whose host nodemend has left something on.
func (k *kubernetes) stranded() string {
	if k == nil {
		return ""
	}
	if i := slices.IndexFunc(k.pods, (*pod).isMarked); i >= 0 {
		return k.pods[i].Node
	}
	return ""
}

// hidesResume reports whether a person's resume cannot be told from the doing of the pod or the operator:
// the pod had not settled when a poll last showed the drain, the hold never reached its host, Kubernetes has been
// away since, the node has jobs, or nodemend has restarted and the host's record is of the pod's earlier run.
func (k *kubernetes) hidesResume(before sim.Truth, h *hold) bool {
	if k == nil {
		return false
	}
	p := k.podOf(before.Name)
	unsettled := p.ReadySince.IsZero() || h.seenAt.Sub(p.ReadySince) <= podSettlesIn
	outdated := p.recordedAt.Before(p.ReadySince.Add(podSettlesIn)) && k.r.oracle.crashedAt.After(h.seenAt)
	return unsettled || outdated || p.recordedAt.Before(h.since) || k.awayUntil.After(h.seenAt) || before.Busy
}
