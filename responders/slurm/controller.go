package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// controller is what "scontrol show config" says of the running slurmctld.
type controller struct {
	started        time.Time
	resumeTimeout  time.Duration
	topologyPlugin string
	power          powerSaving
}

func (r *Responder) readController(ctx context.Context) (controller, error) {
	c, _, err := r.readConfig(ctx)
	return c, err
}

// readConfig also returns the command's output, for the settings that a poll does not need.
func (r *Responder) readConfig(ctx context.Context) (controller, []byte, error) {
	out, runErr := r.run(ctx, "scontrol", "show", "config")
	// The command ends with a ping of every controller, so its status says little once the values are there.
	c, err := parseController(out)
	if err != nil {
		return controller{}, nil, cmp.Or(runErr, fmt.Errorf("scontrol show config: %w", err))
	}
	return c, out, nil
}

// addConfig gives each node its rack, and marks those that power saving may shut down.
func (r *Responder) addConfig(ctx context.Context, c controller, list nodeList) {
	r.markRacks(ctx, c, list.nodes)
	c.power.mark(list, func() map[string]bool { return r.partitionSuspends.update(r.readPartitionSuspends(ctx)) })
}

func parseController(out []byte) (controller, error) {
	if err := checkWhole(out); err != nil {
		return controller{}, err
	}
	started := parseTime(setting(out, "BOOT_TIME"))
	if started.IsZero() {
		return controller{}, errors.New("BOOT_TIME is missing")
	}
	seconds, err := strconv.ParseUint(strings.TrimSuffix(setting(out, "ResumeTimeout"), " sec"), 10, 32)
	if err != nil {
		return controller{}, errors.New("ResumeTimeout is missing")
	}
	return controller{
		started: started, resumeTimeout: time.Duration(seconds) * time.Second,
		topologyPlugin: setting(out, "TopologyPlugin"), power: parsePowerSaving(out),
	}, nil
}

// setting returns "" for what is missing or not set.
func setting(out []byte, name string) string {
	for line := range bytes.Lines(out) {
		if key, value, _ := bytes.Cut(line, []byte("=")); string(bytes.TrimSpace(key)) == name {
			return unlessNull(string(bytes.TrimSpace(value)))
		}
	}
	return ""
}
