package controller

import (
	"context"

	"github.com/nodemend/nodemend/internal/cluster"
)

// sharedLooks lets steps that inspect one node each share a call to Slurm. A look still begins
// after it was asked for, so it is as fresh as one of its own.
type sharedLooks struct {
	cluster.Scheduler
	batcher *batcher[*look]
}

type look struct {
	names []string
	nodes map[string]cluster.Node
	err   error
	done  chan struct{}
}

func newSharedLooks(slurm cluster.Scheduler) sharedLooks {
	return sharedLooks{slurm, &batcher[*look]{run: func(looks []*look) {
		var names []string
		for _, l := range looks {
			names = append(names, l.names...)
		}
		// No one caller may cancel it for the others; the backend has its own timeout.
		nodes, err := contained(func() (map[string]cluster.Node, error) { return slurm.Inspect(context.Background(), names) })
		for _, l := range looks {
			l.nodes, l.err = nodes, err
			close(l.done)
		}
	}}}
}

func (s sharedLooks) Inspect(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	l := &look{names: names, done: make(chan struct{})}
	s.batcher.add(l)
	select {
	case <-l.done:
		return l.nodes, l.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
