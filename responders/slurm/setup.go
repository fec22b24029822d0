package slurm

import (
	"context"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Setup reads the running configuration, for nodemend's own doctor.
func (r *Responder) Setup(ctx context.Context) (cluster.Setup, error) {
	c, out, err := r.readConfig(ctx)
	if err != nil {
		return cluster.Setup{}, err
	}
	return cluster.Setup{
		Release: c.power.release, RebootProgram: setting(out, "RebootProgram"), CannotExempt: c.power.checkUpdatable(),
		TruncatesOutput: slices.Contains([]string{"0", "no"}, strings.ToLower(setting(out, "JobFileAppend"))),
	}, nil
}

// Setup reads what the API shows of the configuration, for nodemend's own doctor. Before v0.0.45
// that is nothing, and the release is empty.
func (r *REST) Setup(ctx context.Context) (cluster.Setup, error) {
	v, err := r.version(ctx)
	if err != nil {
		return cluster.Setup{}, err
	}
	c, err := r.readController(ctx)
	setup := cluster.Setup{Release: c.power.release, CannotExempt: errCannotExempt}
	if v < firstRequeuingAPI {
		setup.CannotRequeue = v.cannotRequeue()
	}
	return setup, err
}
