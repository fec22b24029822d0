package slurm

import (
	"context"
	"errors"
	"fmt"
)

// firstExemptingRelease brought both SuspendExcStates and updates of SuspendExcNodes. Releases are
// named by year and month, so they compare as text.
const firstExemptingRelease = "23.02"

// Exempt keeps the node out of power saving, or lets it back in. It is safe to repeat, and returns
// no command if there was nothing to do. Slurm does not record who exempted a node, so only let
// back in one that was Suspendable before.
func (r *Responder) Exempt(ctx context.Context, name string, exempt bool) (string, error) {
	if err := checkNames(name); err != nil {
		return "", err
	}
	c, err := r.readController(ctx)
	if err != nil {
		return "", err
	}
	if c.power.exemptNodes()[name] == exempt {
		return "", nil
	}
	if err := c.power.checkUpdatable(); err != nil {
		return "", err
	}
	if exempt {
		return r.write(ctx, "update", "SuspendExcNodes+="+name)
	}
	return r.write(ctx, "update", "SuspendExcNodes-="+name)
}

func (p powerSaving) checkUpdatable() error {
	switch {
	case p.release != "" && p.release < firstExemptingRelease:
		return fmt.Errorf("this Slurm (%s) cannot change SuspendExcNodes while it runs: in slurm.conf, list the nodes in "+
			"SuspendExcNodes or their partition in SuspendExcParts, or set SuspendTime=-1, then run scontrol reconfigure", p.release)
	case p.countsNodes():
		return errors.New("no node can be added to a SuspendExcNodes in the form with a colon: " +
			"in slurm.conf, set SuspendExcStates=DRAIN,DOWN, then run scontrol reconfigure")
	}
	return nil
}
