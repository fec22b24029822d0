package server

import (
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store/natsd"
	"github.com/nodemend/nodemend/responders/kube"
	"github.com/nodemend/nodemend/responders/kube/holder"
)

// Kubernetes builds the responder that the section kubernetes describes, or nil if there is none.
// It contacts nothing.
func Kubernetes(c *config.Config) (*kube.Responder, error) {
	if c.Kubernetes == nil {
		return nil, nil
	}
	return kube.New(*c.Kubernetes)
}

// agentTokens is nil unless the agents log in with their pods' tokens.
func agentTokens(c *config.Config) (natsd.TokenCheck, error) {
	if !c.AgentsHaveTokens() {
		return nil, nil
	}
	pods, err := Kubernetes(c)
	if err != nil {
		return nil, err
	}
	return pods.CheckAgentToken, nil
}

func useKubernetes(e *Responders, c *config.Config) error {
	pods, err := Kubernetes(c)
	if pods == nil {
		return err
	}
	hosts := pods.Hosts(holder.New(e.Slurm, pods.Cluster(), holder.Live{}, c.Enforce))
	e.Hosts, e.Slurm, e.Mounts = hosts, hosts.Slurm(), withTimeout(pods.Mounts)
	runProbes(e, step.OnClient, e.Mounts)
	e.Steps[step.Remount] = withTimeout(hosts.Remount)
	e.Restarts[executor.RebootByKubernetes] = withTimeout(hosts.Restart)
	if e.Transport == nil {
		e.Steps[step.Identity] = withTimeout(hosts.Identity)
	} else {
		useHosts(e)
	}
	return nil
}

// useHosts points the transport at each node's host, which is where ssh and the agents are.
func useHosts(e *Responders) {
	e.Transport = e.Hosts.ToHosts(e.Transport)
	runProbes(e, step.OnNode, e.Hosts.OnHosts(e.Steps[step.Identity]))
}
