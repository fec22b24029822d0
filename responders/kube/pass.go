package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/internal/step"
)

const (
	passTimeout    = 5 * time.Minute
	requestsAtOnce = 16
	// maxConflicts is how often a host may change between a read and a write, in one pass.
	maxConflicts = 5
)

// outcome is what one pass came to. It is guarded by the Holder's mu until the pass ends.
type outcome struct {
	// away is set if Kubernetes could not be read, and so nothing was done.
	away error
	// hostOf has the nodes that were to be released.
	hostOf map[string]string
	// inSlurm is by node. The rest are by host.
	inSlurm, onHost map[string]error
	cordoned        map[string]bool
	left            map[string]map[string]entry
	// commands is the set of what was done for the released nodes, as a person would type it.
	commands map[string]bool
}

func (o *outcome) failure(name string) error {
	return cmp.Or(o.away, o.inSlurm[name], o.onHost[o.hostOf[name]])
}

// passSoon starts a pass in the background, unless one is already waiting to start. It outlasts ctx, but not its lease.
func (h *Holder) passSoon(ctx context.Context) (ended <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.queued == nil {
		queued := make(chan struct{})
		h.queued = queued
		go func() {
			defer close(queued)
			h.writing.Lock()
			defer h.writing.Unlock()
			h.mu.Lock()
			h.queued = nil
			h.mu.Unlock()
			h.passLocked(context.WithoutCancel(ctx), nil)
		}()
	}
	return h.queued
}

// pass ends the holds of some nodes, and makes the hosts and reservations agree with the rest. It is safe to repeat.
func (h *Holder) pass(ctx context.Context, release []string) *outcome {
	h.writing.Lock()
	defer h.writing.Unlock()
	return h.passLocked(ctx, release)
}

// passLocked removes a reservation before its record. The core removes one that a crash leaves with none.
func (h *Holder) passLocked(ctx context.Context, release []string) (o *outcome) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	o = &outcome{
		hostOf: map[string]string{}, inSlurm: map[string]error{}, onHost: map[string]error{},
		cordoned: map[string]bool{}, left: map[string]map[string]entry{}, commands: map[string]bool{},
	}
	defer step.Contain(&o.away) // it may run in the background
	defer h.warnOf(o)
	defer h.reserve(ctx, o) // also if Kubernetes cannot be read
	w, err := h.r.listWorkers(ctx)
	if o.away = err; err != nil {
		return o
	}
	marked, err := list[host](ctx, h.r.hosts(), metav1.ListOptions{LabelSelector: heldLabel + "=" + h.r.settings.Namespace})
	if err != nil {
		o.away = fmt.Errorf("list the hosts: %w", err)
		return o
	}
	hosts := h.survey(w, marked, release, o)
	if !h.enforce {
		h.noteStranded(marked, o)
		return o
	}
	h.unreserve(ctx, o)
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for name, listed := range hosts {
		group.Go(func() error {
			settle := func() (err error) {
				defer step.Contain(&err)
				return h.settleHost(ctx, name, listed, w, o)
			}
			if err := settle(); err != nil {
				h.mu.Lock()
				defer h.mu.Unlock()
				o.onHost[name] = err
			}
			return nil
		})
	}
	_ = group.Wait() // each host has its own error
	return o
}

// survey finds each hold's host, and returns the hosts to settle. One that is nil has yet to be read.
func (h *Holder) survey(w *workers, marked []host, release []string, o *outcome) map[string]*host {
	h.mu.Lock()
	defer h.mu.Unlock()
	hosts := map[string]*host{}
	include := func(name string) {
		if _, listed := hosts[name]; name != "" && !listed {
			hosts[name] = nil
		}
	}
	for _, m := range marked {
		hosts[m.Name] = &m
		for name, e := range m.record().Holds {
			if !h.recalled && !e.Left {
				h.holds[name] = cmp.Or(h.holds[name], &hold{entry: e})
				h.holds[name].host, h.reserved[name] = m.Name, false
			}
		}
	}
	h.recalled = true
	for _, name := range release {
		delete(h.holds, name)
		if on := w.byName[name].Spec.Host; on != "" {
			o.hostOf[name] = on
			include(on)
		}
	}
	for name, held := range h.holds {
		if p := w.byName[name]; p.Spec.Host != "" {
			held.host, held.Pod, held.vacantSince = p.Spec.Host, p.Name, time.Time{}
			held.Shared = len(w.onHost[held.host]) > 1
		} else if held.vacantSince.IsZero() {
			held.vacantSince = time.Now()
			h.doubtReservation(name) // a new pod is coming
		}
		include(held.host)
	}
	return hosts
}

// noteStranded finds the cordons and records that were made in enforce mode, and whose holds have ended since.
func (h *Holder) noteStranded(marked []host, o *outcome) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range marked {
		for name, e := range m.record().Holds {
			if !e.Left && h.holds[name] != nil {
				continue
			}
			commands := fmt.Sprintf("kubectl label node %s %s-; kubectl annotate node %[1]s %[3]s-", m.Name, heldLabel, recordAnnotation)
			if m.ownCordon() {
				commands = "kubectl uncordon " + m.Name + "; " + commands
			}
			o.onHost[m.Name] = fmt.Errorf("nodemend only observes; %s is no longer held there: %s", name, commands)
		}
	}
}

func (h *Holder) settleHost(ctx context.Context, name string, listed *host, w *workers, o *outcome) error {
	for conflicts := 0; ; conflicts, listed = conflicts+1, nil {
		if listed == nil {
			read, err := get[host](ctx, h.r.hosts(), name)
			if apierrors.IsNotFound(err) {
				h.forgetHost(name)
				return nil
			} else if err != nil {
				return err
			}
			listed = &read
		}
		if owner := listed.Labels[heldLabel]; owner != "" && owner != h.r.settings.Namespace {
			return fmt.Errorf("it is held for the namespace %s", owner)
		}
		wanted := h.marksFor(*listed, w)
		if !listed.has(wanted) {
			if err := h.r.mark(ctx, *listed, wanted); apierrors.IsConflict(err) && conflicts < maxConflicts {
				continue
			} else if err != nil {
				return err
			}
		}
		h.noteSettled(*listed, wanted, o)
		return nil
	}
}

func (h *Holder) forgetHost(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, held := range h.holds {
		if held.host == name {
			held.host = ""
		}
	}
}

func (h *Holder) noteSettled(was host, now marks, o *outcome) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o.cordoned[was.Name], o.left[was.Name] = now.cordon, maps.Clone(now.Holds)
	maps.DeleteFunc(o.left[was.Name], func(_ string, e entry) bool { return !e.Left })
	for name, e := range now.Holds {
		if _, known := h.reserved[name]; !known && !e.Left {
			h.reserved[name] = false
		}
	}
	if was.Spec.Cordoned && len(now.Holds) == 0 && !now.cordon {
		o.commands["kubectl uncordon "+was.Name] = true
	}
}
