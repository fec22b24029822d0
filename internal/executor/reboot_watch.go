package executor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Until Slurm's own wait for a boot has ended and it has pinged the node, it shows a node that never went
// down just like a dead one. These bound the two waits, for when there is no transport to ask.
const (
	longestResumeTimeout = time.Hour
	slurmPingsWithin     = 5 * time.Minute
)

func (r *rebooter) readBootID(ctx context.Context) {
	if r.Transport != nil {
		r.bootID, _ = r.Transport.BootID(ctx, r.Node) // no answer is what a reboot looks like
	}
}

func (r *rebooter) newBootID() bool {
	return r.memo.BootID != "" && r.bootID != "" && r.bootID != r.memo.BootID
}

// slurmSawBoot compares Slurm's times only with its own. A step of its clock moves BootTime too, but
// starts no new slurmd.
func (r *rebooter) slurmSawBoot() bool {
	before, node := r.memo, r.node
	newSlurmd := before.SlurmdStart.IsZero() || node.SlurmdStartedSince(before.SlurmdStart)
	switch {
	case before.BootTime.IsZero(): // as after a restart of slurmctld; the drain is the next best mark
		return node.BootTime.After(before.ReasonAt)
	case r.newBootID():
		return newSlurmd && !node.BootTime.IsZero() && !node.BootTime.Equal(before.BootTime)
	case r.bootID != "" && node.BootTime.Before(before.BootTime):
		return false
	}
	return newSlurmd && node.BootTimeMoved(before.BootTime)
}

// slurmHears is true of an invalid registration too, though Slurm then goes on showing the reboot.
func (r *rebooter) slurmHears() bool {
	return r.node.Name != "" && !r.node.NotResponding && !r.node.Rebooting || r.node.Invalid()
}

// watchFirst starts the timeout afresh if the first look comes late and finds the node down. nodemend may
// have been frozen before its request, so that the reboot has only just begun.
func (r *rebooter) watchFirst(ctx context.Context) step.Result {
	if !r.memo.Unwatched {
		return r.watch(ctx)
	}
	r.memo.Unwatched = false
	if r.waited() > maxMemoAge && !r.slurmHears() {
		r.memo.RequestedAt = r.Now
	}
	result := r.watch(ctx)
	if result.Memo == nil {
		result.Memo = step.Memo(r.memo)
	}
	return result
}

func (r *rebooter) watch(ctx context.Context) step.Result {
	timedOut := r.waited() >= r.RebootTimeout
	if !r.node.Rebooting || r.node.Invalid() || timedOut {
		r.readBootID(ctx)
	}
	slurmSawIt, newID := r.slurmSawBoot(), r.newBootID()
	transportReady := r.memo.BootID == "" || r.bootID != ""
	switch {
	// Resuming before Slurm has seen the boot would have it set the node down as unexpectedly rebooted.
	case r.slurmHears() && ((slurmSawIt && transportReady) || (timedOut && (slurmSawIt || newID))):
		result := step.Resultf(step.Pass, "the node is back after %s", text.Duration(r.waited()))
		result.Evidence = r.comparison()
		return result
	case timedOut:
		return r.afterTimeout()
	case r.Progress == step.Done || r.node.Rebooting || slurmSawIt || newID:
		return r.pending(step.Done, "")
	case r.memo.Unsure:
		return r.pending(step.Maybe, "")
	}
	return r.pending(step.Maybe, "it may have begun, so it is not asked for again before the timeout")
}

// afterTimeout fails the reboot only on evidence that the node went down and stays away.
func (r *rebooter) afterTimeout() step.Result {
	node := r.node
	slurmShowsOldBoot := r.slurmHears() && !node.BootTime.IsZero()
	// Slurm takes a while to miss a node, and says nothing of one that it has set down itself.
	slurmUnclear := node.Rebooting || node.Down || node.BootTime.IsZero()
	switch {
	case node.Name == "":
		return step.Impossible("Slurm does not list the node any more").WithProgress(r.Progress)
	case r.newBootID():
		return step.Impossible("the node has rebooted and answers, but its slurmd does not: Slurm shows %s", node).WithProgress(step.Done)
	case r.bootID != "" && r.memo.BootID == "" && !slurmShowsOldBoot:
		return step.Impossible("the node answers, but its slurmd does not: Slurm shows %s", node).WithProgress(step.Done)
	case r.bootID != "":
		return r.afterStayingUp()
	case node.NotResponding, r.memo.BootID != "" && (node.Rebooting || node.Down):
		return r.afterHang()
	case slurmUnclear:
		return r.awaitSlurmsWord()
	}
	return r.afterStayingUp()
}

func (r *rebooter) awaitSlurmsWord() step.Result {
	if !r.node.Rebooting && r.memo.UnclearSince.IsZero() {
		r.memo.UnclearSince = r.Now
	}
	patient := r.Now.Sub(r.memo.UnclearSince) < min(r.RebootTimeout, slurmPingsWithin)
	if r.node.Rebooting {
		patient = r.waited() < r.RebootTimeout+longestResumeTimeout
	}
	switch {
	case patient:
		result := r.pending(r.Progress, "it is overdue; waiting for Slurm to show whether it still hears the node")
		result.Memo = step.Memo(r.memo)
		return result
	case r.node.Rebooting || r.node.BootTime.IsZero():
		return step.Impossible("nothing shows whether the node went down: Slurm shows %s", r.node).WithProgress(r.Progress)
	}
	return r.afterStayingUp()
}

func (r *rebooter) afterStayingUp() step.Result {
	r.memo.Hung = false
	if r.Progress == step.Maybe && !r.memo.Unsure { // the request itself may never have been made
		return r.repeat("it did not happen, so it is asked for")
	}
	r.memo.Ignored++
	r.memo.Method++
	if len(r.methodsLeft()) == 0 {
		return r.neverWentDown()
	}
	return r.repeat("the node never went down, so it is asked for again")
}

func (r *rebooter) afterHang() step.Result {
	r.memo.Hung = true
	r.memo.Method++
	if len(r.methodsLeft()) == 0 {
		return r.stayedAway()
	}
	result := r.repeat("the node has not come back, so a method that can reach a dead node is tried")
	result.WentDown = true
	return result
}

// repeat has the next request committed, and looked at by the guard, like the first.
func (r *rebooter) repeat(why string) step.Result {
	evidence := r.comparison()
	r.memo.Repeat = true
	r.memo.Unwatched = true
	r.memo.Unsure = false
	r.memo.RequestedAt = r.Now
	r.memo.UnclearSince = time.Time{}
	return step.Result{Verdict: step.Again, Summary: why, Evidence: evidence, Memo: step.Memo(r.memo), NoEffect: true}
}

func (r *rebooter) neverWentDown() step.Result {
	result := step.Impossible("the node never went down, though a reboot was asked for %s; check reboot.method and Slurm's RebootProgram", text.Count(r.memo.Ignored, "time"))
	result.Evidence = r.comparison()
	result.Memo = step.Memo(rebootMemo{})
	result.NoEffect = true
	// Slurm may be slow to miss the node. If it does, the node has failed after all.
	result.Unreachable = r.memo.BootID != "" && r.bootID == ""
	return result
}

func (r *rebooter) stayedAway() step.Result {
	return step.Resultf(step.Fail, "the node did not come back from a reboot within %s: Slurm shows %s", text.Duration(r.RebootTimeout), r.node)
}

func (r *rebooter) pending(progress step.Progress, summary string) step.Result {
	after := min(max(r.waited()/4, time.Second), 15*time.Second)
	return step.Result{Verdict: step.Again, Summary: summary, Progress: progress, After: after, OnPoll: true}
}

func (r *rebooter) comparison() []bus.Evidence {
	lines := []string{"requested: " + text.Time(r.Wall(r.memo.RequestedAt))}
	if !r.node.BootTime.IsZero() {
		lines = append(lines, "Slurm's BootTime: "+text.Time(r.node.BootTime))
	}
	if !r.memo.BootTime.IsZero() {
		lines = append(lines, "Slurm's BootTime before: "+text.Time(r.memo.BootTime))
	}
	if r.memo.BootID != "" {
		lines = append(lines, fmt.Sprintf("boot id: %s, and before %s", r.bootID, r.memo.BootID))
	}
	return []bus.Evidence{{Command: "compare the boots", Output: strings.Join(lines, "\n")}}
}
