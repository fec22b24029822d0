package server

import (
	"fmt"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// openProviders builds the providers that the configuration turns on, and bounds each of their calls.
func (r *Responders) openProviders(c *config.Config) error {
	if c.Shares != nil {
		r.Router = &provider.Router{Shares: c.Shares, Inspect: r.Slurm.Inspect}
		r.Steps[step.Replace] = r.Router.Report
	}
	owner := ""
	for _, configured := range c.Providers {
		p, err := configured.Open()
		if err != nil {
			return fmt.Errorf("%s: %w", configured.Name, err)
		}
		p = withTimeouts(p)
		if r.Router != nil {
			if p, err = r.Router.Add(configured.Name, p); err != nil {
				return err
			}
		}
		if p.Owns() {
			if owner != "" {
				return fmt.Errorf("%s and %s both identify or report the nodes; say in the section providers which nodes each has", owner, configured.Name)
			}
			owner, r.metadata = configured.Name, p.Identity
		}
		if p.Host != nil {
			if c.Kubernetes != nil {
				return fmt.Errorf("%s finds a machine by the node's name, and on Kubernetes that is a pod's; keep one of the two sections", configured.Name)
			}
			r.hostSources = append(r.hostSources, p.Host)
		}
		if p.Evidence != nil {
			r.bundles.sources[configured.Name] = p.Evidence
		}
		if p.Notices != nil {
			r.notices = append(r.notices, noticeSource{configured.Name, p.Notices})
		}
		r.Use(configured.Name, p)
	}
	return nil
}

// withOwnMetadata is for steps that run over ssh. An agent has its cloud in its own configuration.
func (r *Responders) withOwnMetadata(run step.Func) step.Func {
	if r.Router == nil {
		return run
	}
	return r.Router.Identify(run)
}

func withTimeouts(p provider.Provider) provider.Provider {
	calls := []*step.Func{&p.Restart, &p.Report}
	if p.Move != nil {
		p.Move = new(*p.Move)
		calls = append(calls, &p.Move.Deallocate, &p.Move.Start, &p.Move.Ask)
	}
	for _, call := range calls {
		if *call != nil {
			*call = withTimeout(*call)
		}
	}
	return p
}
