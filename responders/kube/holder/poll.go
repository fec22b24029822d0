package holder

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/step"
)

// pollPatience is how long a poll waits for Kubernetes, each of the two times that it asks.
const pollPatience = 3 * time.Second

// Poll adds each node's pod and host, and says which missing drains are no person's doing. It also
// starts the work that makes up for any reservation or mark that is missing.
func (h *Holder) Poll(ctx context.Context) (cluster.Snapshot, error) {
	h.mu.Lock()
	h.polls++
	number := h.polls
	h.mu.Unlock()
	deadline := h.runtime.Now().Add(pollPatience)
	marked := h.markSoon(ctx)
	snapshot, err := h.Scheduler.Poll(ctx)
	if err != nil {
		return snapshot, err
	}
	h.runtime.Wait(ctx, marked, deadline.Sub(h.runtime.Now()))
	orphans, changed := h.follow(&snapshot, number, h.readSuspects(ctx, snapshot.Nodes))
	for _, reason := range slices.Sorted(maps.Keys(orphans)) {
		if lease.Lapsed(ctx) {
			break
		}
		if _, err := h.Drain(ctx, orphans[reason], reason); err != nil {
			snapshot.Warnings = append(snapshot.Warnings, "the lost drain of "+cluster.Compress(orphans[reason])+" cannot be put back: "+err.Error())
		}
	}
	h.reserveSoon(ctx)
	if changed {
		h.markSoon(ctx)
	}
	return snapshot, nil
}

// readSuspects reads the pods of the held nodes that lack their drain. It comes after Slurm's
// answer, so a pod's end that took the drain is sure to show.
func (h *Holder) readSuspects(ctx context.Context, nodes []cluster.Node) map[string]*reading {
	suspects := map[string]*reading{}
	h.mu.Lock()
	for _, n := range nodes {
		if !n.Held() && (h.holds[n.Name] != nil || wantOf(h.lastDrain(n.Name)) == watch) {
			suspects[n.Name] = &reading{}
		}
	}
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	names := slices.Sorted(maps.Keys(suspects))
	h.runtime.Each(len(names), func(i int) {
		read := suspects[names[i]]
		defer step.Contain(&read.err)
		read.Worker, read.err = h.kubernetes.Worker(ctx, names[i])
	})
	return suspects
}

// follow brings the holds up to date with a poll, and the poll with the holds. It returns, by reason, the
// lost drains that nobody has put back, and whether a hold has begun or ended.
func (h *Holder) follow(s *cluster.Snapshot, poll int, suspects map[string]*reading) (orphans map[string][]string, changed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.writtenIn, func(_ string, during int) bool { return during < poll })
	for name, held := range h.holds {
		held.absent = !h.justWritten(name)
	}
	orphans = map[string][]string{}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		before := h.holds[n.Name]
		if h.followNode(n, suspects[n.Name]) {
			orphans[before.Reason] = append(orphans[before.Reason], n.Name)
		}
		changed = changed || h.holds[n.Name] != before
		h.present(n)
	}
	for name, held := range h.holds {
		if held.absent && held.host == "" {
			h.end(name)
		}
	}
	h.followReservations(s)
	s.Warnings = slices.Concat(s.Warnings, h.warnings())
	return orphans, changed
}

// justWritten reports whether the node was drained or resumed after the poll began, which then may not show it.
func (h *Holder) justWritten(node string) bool {
	_, written := h.writtenIn[node]
	return written
}

// followNode sets the node's LostTo, and reports whether the holder must put its drain back. It is called with mu.
func (h *Holder) followNode(n *cluster.Node, read *reading) (putBack bool) {
	held, current := h.holds[n.Name], !h.justWritten(n.Name)
	if held != nil {
		held.absent = false
	}
	switch {
	case n.Held() && current:
		h.noteHeld(n.Name, n.Reason).seenHeld(*n)
	case n.Held():
	case n.StillHeld() && current && wantOf(h.lastDrain(n.Name)) == watch: // Slurm lets no tag last
		h.noteHeld(n.Name, h.lastDrain(n.Name).DrainReason).seenHeld(*n)
	case held == nil && !h.recalled:
		n.LostTo = new(hold).lostTo(*n, nil)
	case held == nil && read != nil:
		n.LostTo = lostUnrecorded(*n, read)
	case held == nil:
	case current:
		return h.followMissing(n, held, read)
	case !held.ending:
		n.LostTo = held.lostTo(*n, read)
	}
	return false
}

// followMissing is followNode for a hold whose drain is missing.
func (h *Holder) followMissing(n *cluster.Node, held *hold, read *reading) (putBack bool) {
	wanted := wantOf(h.lastDrain(n.Name))
	if wanted == release || (wanted == keep && (held.ending || n.StillHeld())) {
		h.end(n.Name)
		return false
	}
	wasEnding := held.ending
	n.LostTo = held.lostTo(*n, read)
	held.missed(*n)
	putBack = wanted == keep && !held.ending && !held.yields && n.LostTo != lostToDoubt
	// In observe mode, what is left of a hold that is not put back is shown as left behind.
	if (wasEnding && held.ending) || (putBack && !h.enforce) {
		h.end(n.Name)
		return false
	}
	return putBack
}

// end is called with mu.
func (h *Holder) end(node string) {
	delete(h.holds, node)
	h.ended = append(h.ended, node)
}

// present shows a node as the core should take it. It is called with mu.
func (h *Holder) present(n *cluster.Node) {
	held := h.holds[n.Name]
	if w := h.workers.ByNode[n.Name]; w.Host != "" {
		n.Pod, n.Hostname, n.HostAddress = w.Pod, w.Host, w.HostAddress
	} else if held != nil && held.host != "" {
		n.Pod, n.Hostname = held.Pod, held.host
	}
	switch {
	case held != nil && held.yields && n.Drain && n.Busy && byOperator(*n):
		// It would only rewrite the reason again, and its drain does as well as ours until the jobs end.
		n.Reason, n.LostTo = held.Reason+" : "+n.Reason, ""
	case isEcho(*n) && n.LostTo == "" && (held != nil || !h.holdsOn(n.Hostname)):
		// This drain goes with nodemend's own cordon. What counts is the resume that came before it.
		n.Drain, n.Reason, n.ReasonBy = false, "", ""
	}
}

func (h *Holder) holdsOn(host string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.holds)), func(held *hold) bool { return held.host == host })
}

// Look lets a lost drain be put back over the operator's reason.
func (h *Holder) Look(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	nodes, err := h.Scheduler.Look(ctx, names)
	return h.presentAll(nodes), err
}

// Inspect is Look with every field filled in.
func (h *Holder) Inspect(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	nodes, err := h.Scheduler.Inspect(ctx, names)
	return h.presentAll(nodes), err
}

// mayBeLost reports whether a reason of the operator's stands in place of a drain that is wanted. It is called with mu.
func (h *Holder) mayBeLost(n cluster.Node) bool {
	if held := h.holds[n.Name]; held != nil {
		return !held.ending
	}
	return !h.recalled || (!forCordon(n) && wantOf(h.lastDrain(n.Name)) == watch)
}

func (h *Holder) presentAll(nodes map[string]cluster.Node) map[string]cluster.Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, n := range nodes {
		if byOperator(n) && h.mayBeLost(n) {
			n.LostTo = lostToOperator
		}
		h.present(&n)
		nodes[name] = n
	}
	return nodes
}
