package doctor

import (
	"errors"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/step/provider"
	"github.com/nodemend/nodemend/responders/kube"
)

// parts are the responders. Each is built by itself, so that one mistake hides no other.
type parts struct {
	slurm      server.Slurm
	responders *server.Responders
	kube       *kube.Responder
	// providers has those that are configured, by name.
	providers map[string]openedProvider

	slurmErr, kubeErr error
}

type openedProvider struct {
	provider.Provider
	err error
}

// canReport counts a provider that does not open, since its own check tells of that.
func (p parts) canReport() bool {
	for _, opened := range p.providers {
		if opened.Report != nil || opened.err != nil {
			return true
		}
	}
	return false
}

func build(c *config.Config) (p parts) {
	usable := *c
	// In enforce mode a poll would change cordons on Kubernetes.
	usable.Enforce, usable.Metrics.Prometheus = false, nil
	p.providers, usable.Providers = map[string]openedProvider{}, nil
	for _, configured := range c.Providers {
		opened, err := configured.Open()
		p.providers[configured.Name] = openedProvider{opened, err}
		if err == nil {
			usable.Providers = append(usable.Providers, configured)
		}
	}
	if p.kube, p.kubeErr = server.Kubernetes(c); p.kubeErr != nil {
		usable.Kubernetes = nil
	}
	if p.slurm, p.slurmErr = server.Scheduler(c); p.slurmErr == nil {
		p.responders, p.slurmErr = server.NewResponders(&usable)
	}
	return p
}

// blocked is the error of a reading that needs what another check has found broken.
type blocked string

func (b blocked) Error() string { return string(b) }

const (
	noSlurm  blocked = "Slurm cannot be read"
	noPolicy blocked = "the policy does not load"
)

// skippedOrFailed turns the error of a shared reading into a finding. A check that is blocked is skipped.
func skippedOrFailed(err error, fix string) findings {
	if why, ok := errors.AsType[blocked](err); ok {
		return skipped(string(why))
	}
	return failedWith(err, fix)
}
