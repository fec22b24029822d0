package slurm

import (
	"context"
	"errors"
	"regexp"
	"time"
)

var sdiagTimeLine = regexp.MustCompile(`(?m)^sdiag output at .*\(([0-9]+)\)$`)

// Now reads slurmctld's clock, in whole seconds.
func (r *Responder) Now(ctx context.Context) (time.Time, error) {
	out, err := r.run(ctx, "sdiag")
	if err != nil {
		return time.Time{}, err
	}
	found := sdiagTimeLine.FindSubmatch(out)
	if found == nil {
		return time.Time{}, errors.New("sdiag: there is no time of its output")
	}
	return parseTime(string(found[1])), nil
}

// Now reads slurmctld's clock, in whole seconds.
func (r *REST) Now(ctx context.Context) (time.Time, error) {
	statistics, err := r.readStatistics(ctx)
	if err == nil && !statistics.Now.Set {
		err = errors.New("slurmrestd's statistics lack req_time")
	}
	return statistics.Now.time(), err
}
