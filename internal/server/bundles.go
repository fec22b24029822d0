package server

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store/natsd"
	"github.com/nodemend/nodemend/responders/bundle"
)

// bundles is the evidence for vendors.
type bundles struct {
	*bundle.Store
	// sources are the providers that keep logs of a node.
	sources map[string]bundle.Source
	// controller is that of the latest term, and has the timelines.
	controller atomic.Pointer[controller.Controller]
}

func newBundles(c *config.Config) *bundles {
	return &bundles{sources: map[string]bundle.Source{}, Store: bundle.NewStore(bundle.Settings{
		Dir: filepath.Join(c.DataDir, "bundles"), TotalBytes: int64(c.Bundles.MaxMiB) << 20, Keep: c.Bundles.Keep, NeedRoom: natsd.NeedRoom,
	})}
}

// collect is the step of that name. It looks up the transport in each call, since New adds the agents later.
func (r *Responders) collect(ctx context.Context, req step.Request) step.Result {
	onNode := r.Steps[step.Identity]
	if r.Transport == nil {
		onNode = impossible("nodes.transport is none")
	}
	return bundle.Collector{Store: r.bundles.Store, OnNode: onNode, Providers: r.bundles.sources}.Run(ctx, req)
}

// forTicket saves the incident's archive, and returns its path.
func (b *bundles) forTicket(ctx context.Context, incident bus.Incident) (string, error) {
	acting := b.controller.Load()
	if acting == nil {
		return "", errors.New("no server is running")
	}
	account, err := acting.Explain(ctx, incident.ID)
	if err != nil {
		return "", err
	}
	return b.Save(incident, account.Timeline)
}
