package server

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/responders/slurm"
)

// These build single parts of a server, which doctor and backtest use too. None contacts anything.

// CoreSettings is the part of the configuration that decisions depend on.
func CoreSettings(c *config.Config) core.Settings {
	return core.Settings{
		Enforce: c.Enforce, NodeLabels: c.NodeLabels, Survey: c.Survey,
		RackSources: c.RackSources, RackLabel: c.RackLabel, RackOf: c.RackOf,
		Sweep: c.Kubernetes != nil,
	}
}

// Slurm is either backend, with what only doctor asks of it.
type Slurm interface {
	cluster.Scheduler
	Now(context.Context) (time.Time, error)
	Setup(context.Context) (cluster.Setup, error)
	CheckRights(context.Context) error
}

// Scheduler builds Slurm's backend, with nothing of Kubernetes around it.
func Scheduler(c *config.Config) (Slurm, error) {
	if c.Slurm.REST != nil {
		return slurm.NewREST(*c.Slurm.REST)
	}
	return slurm.New(slurm.Settings{Timeout: c.Slurm.Timeout, MaxRack: c.MaxRack, SrunOptions: c.Slurm.SrunOptions}), nil
}
