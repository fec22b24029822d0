package sim

import (
	"context"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
)

// Overlay is Slurm for a backtest or a preview: real nodes, as they were recorded or polled, with the
// drains and resumes of the imagined run laid over them. It is not safe for concurrent use.
type Overlay struct {
	actual func(name string) (_ cluster.Node, known bool)
	// held has the reason of each node that the run has drained, and lifted the real reason of each that it has resumed.
	held, lifted map[string]string
	executor     executor.Executor
}

// NewOverlay takes the function that gives a node as it really is.
func NewOverlay(actual func(name string) (_ cluster.Node, known bool)) *Overlay {
	o := &Overlay{actual: actual, held: map[string]string{}, lifted: map[string]string{}}
	o.executor.Slurm = overlaySlurm{o: o}
	return o
}

// Runs reports whether the step is one of those that Run takes: a drain or an undrain.
func (*Overlay) Runs(name string) bool {
	return name == step.Drain || name == step.Redrain || name == step.Relabel || name == step.Undrain
}

// Run has the real executor carry out the calls.
func (o *Overlay) Run(ctx context.Context, calls []executor.Call) []step.Result {
	return o.executor.Run(ctx, calls)
}

// Node shows a node as the run has left it.
func (o *Overlay) Node(name string) (_ cluster.Node, known bool) {
	n, known := o.actual(name)
	if reason, held := o.held[name]; held {
		n.State, n.Reason = "IDLE+DRAIN", reason
		n.Drain, n.Down, n.Fail = true, false, false
	} else if reason, lifted := o.lifted[name]; lifted && reason == n.Reason {
		n.State, n.Reason = "IDLE", ""
		n.Drain, n.Down, n.Fail = false, false, false
	}
	return n, known
}

// Holds reports whether the run has drained the node.
func (o *Overlay) Holds(name string) bool { return o.held[name] != "" }

// Hold notes a drain that did not go through Run.
func (o *Overlay) Hold(name, reason string) { o.held[name] = reason }

// Release forgets the run's drain, so that the node shows as it really is.
func (o *Overlay) Release(name string) {
	delete(o.held, name)
	delete(o.lifted, name)
}

// overlaySlurm has only the methods that an imagined run calls.
type overlaySlurm struct {
	cluster.Scheduler
	o *Overlay
}

func (s overlaySlurm) Look(_ context.Context, names []string) (map[string]cluster.Node, error) {
	nodes := make(map[string]cluster.Node, len(names))
	for _, name := range names {
		if n, known := s.o.Node(name); known {
			nodes[name] = n
		}
	}
	return nodes, nil
}

func (s overlaySlurm) Drain(_ context.Context, names []string, reason string) (string, error) {
	for _, name := range names {
		s.o.Hold(name, reason)
	}
	return "(simulated) drain", nil
}

func (s overlaySlurm) Resume(_ context.Context, names []string) (string, error) {
	for _, name := range names {
		s.o.Release(name)
		if n, _ := s.o.actual(name); n.TakenOut() { // the run has adopted this drain
			s.o.lifted[name] = n.Reason
		}
	}
	return "(simulated) resume", nil
}

func (overlaySlurm) ReserveWindow(context.Context, cluster.Window) (string, error) { return "", nil }
func (overlaySlurm) UnreserveWindow(context.Context, string) (string, error)       { return "", nil }
