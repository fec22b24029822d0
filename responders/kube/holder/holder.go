// Package holder makes a drain outlive its pod, where Slinky's operator runs Slurm on Kubernetes.
//
// The core decides which nodes are held, and says so by draining them under nodemend's tag. For each such
// node the holder keeps a record and a cordon on its host, and a maintenance reservation in Slurm. That
// keeps jobs off a new pod, and keeps the old pod's hook from deleting the node. When a drain goes missing,
// it tells the core whether the pod or the operator is to blame, and the core puts the drain back.
//
// The holder puts back only a drain that no incident watches, such as that of a cancelled one. It stores nothing but the hosts' records.
package holder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lease"
)

const (
	// settleTime is how long after a pod is ready the operator may still clear its node's drain.
	settleTime = time.Minute
	// workTimeout bounds one pass over the hosts or the reservations.
	workTimeout = 5 * time.Minute
)

// Holder is a backend for Slurm that wraps another. It is safe for concurrent use.
type Holder struct {
	cluster.Scheduler
	kubernetes Cluster
	runtime    Runtime
	enforce    bool
	// These are apart, since a pod can be replaced while Kubernetes is slow to answer nodemend.
	hostWork, reservationWork queue

	mu sync.Mutex
	memory
}

// memory is what the holder knows. It is all read again from Slurm and Kubernetes after a restart.
type memory struct {
	lastDrain LastDrain
	holds     map[string]*hold
	// recalled is set once the hosts' records have been read into holds.
	recalled bool
	// ended has the nodes whose holds a person has ended, until their reservations are removed.
	ended []string
	// polls counts those that have begun. writtenIn is its value when a node was last drained or resumed.
	polls     int
	writtenIn map[string]int
	// workers and hostWarnings are from the latest pass over the hosts.
	workers      Directory
	hostWarnings []string
}

// hold is a node that nodemend has drained.
type hold struct {
	Entry
	// host is where its pod is, or was last. vacantSince is set while the pod is not there.
	host        string
	vacantSince time.Time
	// reserved is set while it surely has its reservation. reserveErr is from the last try.
	reserved   bool
	reserveErr error
	sighting
}

// New wraps a backend. Unless it may enforce, it writes nothing of its own.
func New(slurm cluster.Scheduler, kubernetes Cluster, runtime Runtime, enforce bool) *Holder {
	return &Holder{
		Scheduler: slurm, kubernetes: kubernetes, runtime: runtime, enforce: enforce,
		hostWork: queue{runtime: runtime}, reservationWork: queue{runtime: runtime},
		memory: newMemory(func(string) bus.Incident { return bus.Incident{} }),
	}
}

func newMemory(lastDrain LastDrain) memory {
	return memory{lastDrain: lastDrain, holds: map[string]*hold{}, writtenIn: map[string]int{}}
}

// Serve starts the holder's work for one controller. Another nodemend may have acted meanwhile, so the
// holds are read from the hosts again.
func (h *Holder) Serve(lastDrain LastDrain) {
	h.hostWork.do(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.memory = newMemory(lastDrain)
	})
}

// HostOf returns the host where a held node's pod is or was last, and "" for any other node.
func (h *Holder) HostOf(node string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if held := h.holds[node]; held != nil {
		return held.host
	}
	return ""
}

// Drain waits for Slurm alone. The reservations and the hosts follow in the background.
func (h *Holder) Drain(ctx context.Context, names []string, reason string) (string, error) {
	command, err := h.Scheduler.Drain(ctx, names, reason)
	if err != nil {
		return command, err // a poll finds those that were drained
	}
	h.mu.Lock()
	for _, name := range names {
		h.noteHeld(name, reason).reserved = false
		h.writtenIn[name] = h.polls
	}
	h.mu.Unlock()
	h.reserveSoon(ctx)
	h.markSoon(ctx)
	return command, nil
}

// noteHeld is called with mu.
func (h *Holder) noteHeld(name, reason string) *hold {
	if h.holds[name] == nil {
		h.holds[name] = &hold{}
	}
	held := h.holds[name]
	held.Reason, _, _ = strings.Cut(reason, " : ") // Slurm appends its own words
	held.ending, held.absent = false, false
	if w := h.workers.ByNode[name]; !w.ReadySince.IsZero() && h.runtime.Now().Sub(w.ReadySince) > settleTime {
		held.Pod, held.Run = w.Pod, w.Run
	}
	return held
}

// Secure returns nil once the node's hold is sure to outlive its pod.
func (h *Holder) Secure(ctx context.Context, node, reason string) error {
	h.mu.Lock()
	held := h.noteHeld(node, reason)
	held.reserved = false // somebody may have removed it
	h.mu.Unlock()
	var marked *pass
	h.hostWork.do(func() { marked = h.markHosts(ctx, nil) })
	h.reservationWork.do(func() { h.keepReservations(ctx) })
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case marked.err != nil:
		return marked.err
	case held.reserved:
		return nil
	case held.reserveErr != nil:
		return held.reserveErr
	}
	return errors.New("the node has no reservation yet")
}

// Resume frees the hosts first, since the operator would drain a cordoned host's node again. A node
// whose host cannot be freed is not resumed.
func (h *Holder) Resume(ctx context.Context, names []string) (string, error) {
	h.noteResuming(names, true)
	defer h.noteResuming(names, false)

	var freed *pass
	h.hostWork.do(func() { freed = h.markHosts(ctx, names) })
	if lease.Lapsed(ctx) {
		return "", retryError{lease.ErrLapsed}
	}
	var free, cordoned []string
	var failure error
	for _, name := range names {
		switch {
		case freed.failure(name) != nil:
			failure = retryError{fmt.Errorf("%s is not resumed before its host is free: %w", name, freed.failure(name))}
		case freed.marks[freed.released[name]].Cordon:
			cordoned = append(cordoned, name)
		default:
			free = append(free, name)
		}
	}
	commands := slices.Sorted(maps.Keys(freed.commands))
	if len(free) > 0 {
		command, err := h.Scheduler.Resume(ctx, free)
		commands = append(commands, command)
		failure = errors.Join(failure, err)
	}
	if len(cordoned) > 0 {
		command, err := h.handOver(ctx, cordoned)
		commands = append(commands, command)
		failure = errors.Join(failure, err)
	}
	return strings.Join(commands, "; "), failure
}

// noteResuming keeps every poll that overlaps a resume from taking the node for held.
func (h *Holder) noteResuming(names []string, underWay bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range names {
		h.writtenIn[name] = h.polls
		if underWay {
			h.writtenIn[name] = math.MaxInt
		}
	}
}

// handOver leaves nodes on somebody's cordoned hosts to the operator, which returns them with their
// hosts. A resume would let a job in before it drains them again.
func (h *Holder) handOver(ctx context.Context, names []string) (string, error) {
	nodes, err := h.Scheduler.Look(ctx, names)
	if err != nil {
		return "", err
	}
	// The operator would leave a node DOWN. One that is resumed from that gets no job until its next ping.
	var resumed string
	if down := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !nodes[name].Down }); len(down) > 0 {
		resumed, err = h.Scheduler.Resume(ctx, down)
		resumed += "; "
	}
	drained, errDrain := h.Scheduler.Drain(ctx, names, operatorPrefix+"the host is cordoned")
	return resumed + drained, errors.Join(err, errDrain)
}

// retryError has the executor keep the step and try it again, as it does while Slurm is away.
type retryError struct{ error }

func (retryError) Is(target error) bool { return target == cluster.ErrAway }
