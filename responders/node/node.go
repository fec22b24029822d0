// Package node carries out checks, soft fixes and reboots on nodes, through the system's ssh and
// with nothing installed on them.
package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
)

var rebootCommand = probe.Command{Argv: []string{"reboot"}, Root: true, Limit: 20 * time.Second}

// Settings says how to reach the nodes.
type Settings struct {
	// SSH is called with two more arguments: the node's name and the remote command. The default is ssh.
	SSH []string
	// Metadata is the service that tells a node which VM it is. It is nil outside a cloud.
	Metadata *step.MetadataService
	// Tools replaces the paths of the load tests' programs. It is what [probe.ToolsConfig.Paths] gives.
	Tools map[string]string
}

// Responder runs steps on nodes. It keeps no state, and is safe for concurrent use.
type Responder struct {
	settings Settings
}

var _ step.Transport = (*Responder)(nil)

// New returns a Responder. It contacts no node.
func New(settings Settings) *Responder {
	settings.SSH = slices.Clone(settings.SSH)
	settings.Tools = maps.Clone(settings.Tools)
	if len(settings.SSH) == 0 {
		settings.SSH = []string{"ssh"}
	}
	return &Responder{settings}
}

// Run carries out one call of the identity step, a check, a load test or a soft fix.
func (r *Responder) Run(ctx context.Context, req step.Request) step.Result {
	return probe.Run(ctx, r.host(req.Node), req, probe.Options{Metadata: r.settings.Metadata, Tools: r.settings.Tools})
}

// BootID reads the id of the node's current boot.
func (r *Responder) BootID(ctx context.Context, node string) (string, error) {
	return probe.BootID(ctx, r.host(node))
}

// Reboot asks the node to reboot, and is not safe to repeat. The error is set only with NotYet.
// Any other bad ending gives Maybe: a node that goes down cuts the connection or kills the command.
func (r *Responder) Reboot(ctx context.Context, node string) (step.Progress, bus.Evidence, error) {
	out, err := r.host(node).Run(ctx, rebootCommand)
	evidence := probe.Record(rebootCommand, out, err)
	switch {
	case probe.NeverRan(err):
		return step.NotYet, evidence, fmt.Errorf("`%s` did not run: %w", rebootCommand, err)
	case err == nil && out.Exit == 0:
		return step.Done, evidence, nil
	}
	return step.Maybe, evidence, nil
}

func (r *Responder) host(node string) sshHost { return sshHost{ssh: r.settings.SSH, node: node} }
