package server

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
	"github.com/nodemend/nodemend/responders/agent"
	"github.com/nodemend/nodemend/responders/command"
	"github.com/nodemend/nodemend/responders/kube"
	"github.com/nodemend/nodemend/responders/node"
	"github.com/nodemend/nodemend/responders/storage"
)

// callTimeout bounds one call of a step on a node or a cloud.
const callTimeout = 2 * time.Minute

// Responders is the executor, and the responders that the server also uses apart from it.
type Responders struct {
	*executor.Executor
	// Hosts is nil unless Slurm runs on Kubernetes.
	Hosts *kube.Hosts

	metadata *step.MetadataService
	notices  []noticeSource
	bundles  *bundles
	// hostSources are the providers that can name a node's physical host.
	hostSources []func(ctx context.Context, node string) (string, error)
	// loadJobs is nil unless the load tests of held nodes run as jobs.
	loadJobs *loadJobs
}

// NewResponders builds the responders that a configuration describes. It contacts nothing.
// The agents are added by New, since they are reached through the store.
func NewResponders(c *config.Config) (*Responders, error) {
	scheduler, err := Scheduler(c)
	if err != nil {
		return nil, fmt.Errorf("slurm: %w", err)
	}
	e := &Responders{Executor: &executor.Executor{
		Slurm: scheduler, Steps: map[string]step.Func{}, Commands: map[string]step.Func{}, Restarts: map[string]step.Func{},
		RebootMethods: c.RebootMethods, RebootTimeout: c.RebootTimeout,
		// With no cloud, only a move through Slurm that is under way can go on.
		Move: provider.Move{Method: provider.MoveAuto, Timeout: provider.DefaultMoveTimeout},
	}}
	e.bundles, e.Steps[step.Collect] = newBundles(c), e.collect
	e.Steps[step.Replace] = impossible("no cloud is configured to report the node to, so " + step.NeedsTicket)
	if err := e.openProviders(c); err != nil {
		return nil, err
	}
	useJobs(e, c)
	onNodes := impossible("nodes.transport is none, so nothing can run on the node")
	if c.Transport == config.TransportSSH {
		ssh := node.New(node.Settings{SSH: c.SSHCommand, Metadata: e.metadata, Tools: c.Tools})
		e.Transport, onNodes = ssh, withTimeout(ssh.Run)
	}
	runProbes(e, step.OnNode, onNodes)
	runProbes(e, step.OnClient, onNodes)
	e.Mounts = onNodes
	e.Storage = storage.Checker{Mounts: e.CheckMounts}

	if err := useMetrics(e.Executor, c); err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	if err := useKubernetes(e, c); err != nil {
		return nil, fmt.Errorf("kubernetes: %w", err)
	}

	for name, site := range c.Commands {
		program := command.New(command.Settings{Argv: site.Argv, Timeout: site.Timeout, Dir: c.Dir, Bundle: e.bundles.forTicket})
		switch {
		case !step.Reports(name):
			e.Commands[name] = program.Run
		case e.Router != nil:
			e.Router.UseTickets(program.AsTicketSystem().Report)
		default:
			e.Use(name, program.AsTicketSystem())
		}
	}
	if c.Transport == config.TransportSSH {
		e.Steps[step.Identity] = e.withOwnMetadata(e.Steps[step.Identity])
	}
	return e, nil
}

// useAgents makes the agents on conn the transport.
func useAgents(e *Responders, conn *nats.Conn) {
	agents := agent.New(agent.Settings{Conn: conn})
	e.Transport = agents
	runProbes(e, step.OnNode, withTimeout(agents.Run))
	if e.Hosts != nil {
		useHosts(e) // the mounts are in the pods
		return
	}
	runProbes(e, step.OnClient, withTimeout(agents.Run))
	e.Mounts = withTimeout(agents.Run)
}

// runProbes has run carry out each step that the core can ask for, and that is a probe at that place.
// Run takes any probe, so e.Steps[step.Identity] is also the way to the nodes for the internal ones.
func runProbes(e *Responders, at step.Place, run step.Func) {
	run = e.withHost(run)
	for _, d := range step.Definitions() {
		if d.IsProbe(at) && (!d.Internal || d.Identifies) {
			e.Steps[d.Name] = e.loadJobs.instead(d, run)
		}
	}
}

func impossible(why string) step.Func {
	return func(_ context.Context, req step.Request) step.Result {
		if req.Stop {
			return step.Resultf(step.Pass, "nothing was started")
		}
		r := step.Impossible("%s", why)
		if req.Action {
			r.Progress = req.Progress
		}
		return r
	}
}

func withTimeout(run step.Func) step.Func {
	return func(ctx context.Context, req step.Request) step.Result {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return run(ctx, req)
	}
}
