package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// readController gives only the start time before v0.0.45, which brought the configuration.
func (r *REST) readController(ctx context.Context) (controller, error) {
	v, err := r.version(ctx)
	if err != nil {
		return controller{}, err
	}
	if v < firstConfigAPI {
		started, err := r.inferStart(ctx)
		return controller{started: started}, err
	}
	body, err := r.get(ctx, "conf")
	if err != nil {
		return controller{}, err
	}
	return parseRESTController(body)
}

func parseRESTController(body []byte) (controller, error) {
	var answer struct {
		Conf struct {
			ResumeTimeout                                      int64
			SuspendProgram, ResumeProgram                      string
			SuspendTime                                        restNumber
			SuspendExcNodes, SuspendExcParts, SuspendExcStates []string
		} `json:"slurm_conf"`
		Meta struct {
			Started int64  `json:"BOOT_TIME"`
			Release string `json:"SLURM_VERSION"`
		} `json:"slurm_conf_meta"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return controller{}, fmt.Errorf("slurmrestd's configuration: %w", err)
	}
	conf, meta := answer.Conf, answer.Meta
	if meta.Started == 0 || meta.Release == "" {
		return controller{}, errors.New("slurmrestd's configuration lacks BOOT_TIME or SLURM_VERSION")
	}
	return controller{
		started: time.Unix(meta.Started, 0).UTC(), resumeTimeout: time.Duration(conf.ResumeTimeout) * time.Second,
		power: powerSaving{
			release:        meta.Release,
			possible:       conf.SuspendProgram != "" && conf.ResumeProgram != "",
			byDefault:      conf.SuspendTime.Set && !conf.SuspendTime.Infinite,
			exemptsDrained: slices.ContainsFunc(conf.SuspendExcStates, func(state string) bool { return strings.EqualFold(state, "DRAIN") }),
			excParts:       conf.SuspendExcParts,
			excNodes:       strings.Join(conf.SuspendExcNodes, ","),
		},
	}, nil
}

// controllerRun is what the last statistics showed of the running slurmctld. Its times are by slurmctld's clock.
type controllerRun struct {
	started, countingSince, seenAt time.Time
}

// inferStart infers when slurmctld started from when its counters began. Midnight UTC and "sdiag --reset"
// also reset the counters, but only a real start reloads the partitions.
func (r *REST) inferStart(ctx context.Context) (time.Time, error) {
	if err := r.lastRunLock.Acquire(ctx, 1); err != nil {
		return time.Time{}, unreachable("slurmrestd has not answered an earlier request: %w", err)
	}
	defer r.lastRunLock.Release(1)
	statistics, err := r.readStatistics(ctx)
	if err != nil {
		return time.Time{}, err
	}
	since, last := statistics.countingSince(), r.lastRun
	sameRun := since.Equal(last.countingSince)
	if !sameRun && !last.seenAt.IsZero() && !since.Before(last.seenAt) {
		if sameRun, err = r.partitionsUnchangedSince(ctx, last.seenAt); err != nil {
			return time.Time{}, err
		}
	}
	r.lastRun = controllerRun{started: since, countingSince: since, seenAt: statistics.Now.time()}
	if sameRun {
		r.lastRun.started = last.started
	}
	return r.lastRun.started, nil
}

func (r *REST) partitionsUnchangedSince(ctx context.Context, t time.Time) (bool, error) {
	// Before v0.0.42, seconds since the epoch are taken only with this prefix.
	_, err := r.get(ctx, fmt.Sprint("partitions/?update_time=uts", t.Unix()))
	if refusal, ok := errors.AsType[*restRefusal](err); ok {
		return refusal.status == http.StatusNotModified, nil
	}
	return false, err
}
