package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/kube/holder"
)

const (
	newPodTimeout = 10 * time.Minute
	newPodRecheck = 5 * time.Second
)

// remountMemo is committed before the pod is deleted. Only the pod with this UID ever is.
type remountMemo struct {
	Pod   string    `json:"pod"`
	UID   types.UID `json:"uid"`
	Host  string    `json:"host"`
	Since time.Time `json:"since"`
	// SlurmdStart is the old pod's.
	SlurmdStart time.Time `json:"slurmd_start,omitzero"`
	// Sharers are other pods that keep the host's mount alive.
	Sharers []string `json:"sharers,omitempty"`
}

// Remount gives a held, idle node a new pod, and passes once that has registered with Slurm. Whether
// its mounts are sound is for the checks to say.
func (h *Hosts) Remount(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[remountMemo](req)
	switch {
	case err != nil:
		return step.Impossible("%v", err).WithProgress(req.Progress)
	case !req.Action || !req.NeedsIdle || req.Incident.DrainReason == "":
		return step.Impossible("a new pod kills the node's jobs, so remount needs a playbook that drains")
	case memo.UID == "" && req.Checks != nil && slices.ContainsFunc(req.Checks.Storage.Of(req.Node), func(m step.Mount) bool { return m.KeepPod }):
		return step.Resultf(step.Fail, "the pod was not replaced, since one of its mounts has remount: never in checks.yaml")
	}
	p, err := h.r.worker(ctx, req.Node)
	switch {
	case err != nil && (memo.UID == "" || !errors.Is(err, holder.ErrNoPod)):
		return failed(req, err)
	case memo.UID == "":
		return h.notePod(ctx, req, p)
	case req.Progress != step.Done && p.UID == memo.UID && p.DeletionTimestamp == nil:
		return h.deletePod(ctx, req, memo)
	}
	return h.watchNewPod(ctx, req, memo, p)
}

func (h *Hosts) notePod(ctx context.Context, req step.Request, p pod) step.Result {
	if p.Spec.Host == "" {
		return step.Resultf(step.Unknown, "the pod %s is %s", p.Name, p.state())
	} else if err := movedFrom(req.Incident.Identity, p.Spec.Host); err != nil {
		return step.Resultf(step.Stale, "not done: %v", err)
	} else if metav1.GetControllerOf(&p) == nil {
		return step.Impossible("nothing owns the pod %s, so no new one would follow it", p.Name)
	}
	neighbours, err := h.r.podsOn(ctx, p.Spec.Host, p.Namespace, "")
	if err != nil {
		return failed(req, err)
	}
	nodes, err := h.Holder.Scheduler.Inspect(ctx, []string{req.Node})
	if err != nil {
		return step.Result{Verdict: step.Unknown, Summary: err.Error(), Away: step.AwaySlurm}
	}
	memo := remountMemo{Pod: p.Name, UID: p.UID, Host: p.Spec.Host, Since: req.Now, SlurmdStart: nodes[req.Node].SlurmdStart}
	claims := slices.Collect(maps.Values(p.claimsByPath()))
	for _, other := range neighbours {
		if other.UID != p.UID && slices.ContainsFunc(claims, other.hasClaim) {
			memo.Sharers = append(memo.Sharers, other.Name)
		}
	}
	return step.Result{Verdict: step.Again, Memo: step.Memo(memo)}
}

func (h *Hosts) deletePod(ctx context.Context, req step.Request, memo remountMemo) step.Result {
	err := h.Holder.Secure(ctx, req.Node, req.Incident.DrainReason)
	if err == nil {
		err = awaitReserved(ctx, h.Holder.Scheduler, req.Node)
	}
	if err != nil {
		r := step.Resultf(step.Unknown, "the pod stays, since a job could start on the new one: %v", err)
		r.Permanent = errors.Is(err, errors.ErrUnsupported)
		return r
	}
	err = h.r.slurmPods().Delete(ctx, memo.Pod, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &memo.UID}})
	memo.Since = req.Now
	r := waitForPod("the pod " + memo.Pod + " is deleted; waiting for the new one")
	shown := bus.Evidence{Command: fmt.Sprintf("kubectl delete pod --namespace %s %s", h.r.settings.Namespace, memo.Pod)}
	if gone := apierrors.IsNotFound(err) || apierrors.IsConflict(err); err != nil && !gone {
		r = failed(req, err)
		shown.Exit, shown.Output = 1, err.Error()
		if !refused(err) {
			r.Progress = step.Maybe
		}
	}
	r.Memo, r.Evidence = step.Memo(memo), []bus.Evidence{shown}
	return r
}

func (h *Hosts) watchNewPod(ctx context.Context, req step.Request, memo remountMemo, p pod) step.Result {
	nodes, err := h.Holder.Scheduler.Inspect(ctx, []string{req.Node})
	if err != nil {
		return step.Result{Verdict: step.Unknown, Summary: err.Error(), Away: step.AwaySlurm, Progress: step.Done}
	}
	node, waited := nodes[req.Node], req.Now.Sub(memo.Since)
	isNew := p.UID != "" && p.UID != memo.UID
	switch {
	case isNew && p.ready() && node.SlurmdStartedSince(memo.SlurmdStart) && !node.NotResponding:
		summary := fmt.Sprintf("the node has a new pod on %s after %s", p.Spec.Host, text.Duration(waited))
		if p.Spec.Host != memo.Host {
			summary += ", and has left " + memo.Host
		} else if len(memo.Sharers) > 0 {
			summary += "; it may have the old mount, which is also used by " + text.Line(strings.Join(memo.Sharers, ", "), 200)
		}
		return step.Result{Verdict: step.Pass, Summary: summary, Progress: step.Done}
	case waited < newPodTimeout:
		return waitForPod("")
	case p.Spec.Host == "":
		// The host is not to blame, so the ladder must not go on to reboot it.
		return step.Impossible("no new pod has had a host for %s; see kubectl get events --namespace %s",
			text.Duration(waited), h.r.settings.Namespace).WithProgress(step.Done)
	}
	return step.Resultf(step.Fail, "no new pod has registered with Slurm within %s: %s is %s", text.Duration(newPodTimeout), p.Name, p.state()).WithProgress(step.Done)
}

func waitForPod(summary string) step.Result {
	return step.Result{Verdict: step.Again, Summary: summary, Progress: step.Done, After: newPodRecheck, OnPoll: true}
}
