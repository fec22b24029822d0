package probe

import (
	"context"
	"slices"
	"sync"

	"github.com/nodemend/nodemend/internal/step"
)

// Reads is what some checks ask of a node, so that a Host can fetch it all at once.
type Reads struct {
	Commands []Command
	Patterns []string
}

// ReadsOf finds out what the checks read on a healthy node, by trying each on a node that has nothing to say.
// A check may ask for more when it meets a real one.
func ReadsOf(requests []step.Request, opts Options) Reads {
	host := &recorder{}
	for _, req := range requests {
		if probes[req.Step].check == nil {
			continue
		}
		policy := *req.Checks
		policy.SKUs = []step.SKU{{Default: true, FabricManager: step.FabricUnit}}
		req.Checks = &policy
		Run(context.Background(), host, req, opts)
		if req.Step == step.IBFlapping && policy.Flapping.Window > 0 {
			host.add(journal(policy.Flapping.Window))
		}
	}
	slices.Sort(host.Patterns)
	host.Patterns = slices.Compact(host.Patterns)
	return host.Reads
}

// recorder is a Host on which every unit is active, and every other program prints nothing.
type recorder struct {
	mu sync.Mutex
	Reads
}

func (r *recorder) add(c Command) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.Commands, func(other Command) bool { return other.String() == c.String() }) {
		r.Commands = append(r.Commands, c)
	}
}

func (r *recorder) Run(_ context.Context, c Command) (Output, error) {
	r.add(c)
	if c.Argv[0] == "systemctl" {
		return Output{Stdout: "LoadState=loaded\nActiveState=active\n"}, nil
	}
	return Output{}, nil
}

func (r *recorder) ReadFiles(_ context.Context, patterns ...string) (map[string]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Patterns = append(r.Patterns, patterns...)
	return nil, nil
}
