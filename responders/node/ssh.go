package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/proc"
	"github.com/nodemend/nodemend/internal/text"
)

const (
	// connectAllowance is how much longer than its program a call may take.
	connectAllowance = 15 * time.Second
	readLimit        = 10 * time.Second
	// maxOutput has room for a full kernel log.
	maxOutput = 32 << 20
	// exitSSH is the status of ssh for any failure of its own.
	exitSSH = 255
)

var errGarbled = errors.New("the node's answer is cut short or garbled")

// sshHost is a probe.Host that makes one connection for each call.
type sshHost struct {
	ssh  []string
	node string
}

func (h sshHost) Run(ctx context.Context, c probe.Command) (probe.Output, error) {
	if !cluster.ValidName(h.node) {
		return probe.Output{}, fmt.Errorf("%w: %.80q is not the name of one node", probe.ErrUnusable, h.node)
	}
	ctx, cancel := context.WithTimeout(ctx, c.Limit+connectAllowance)
	defer cancel()
	mark := rand.Text()
	raw, err := proc.Run(ctx, proc.Cmd{Argv: slices.Concat(h.ssh, []string{h.node, remoteCommand(mark, c)}), MaxOutput: maxOutput})
	body, ending, whole := unframe(mark, string(raw.Stdout))
	out := probe.Output{Stdout: body, Stderr: string(raw.Stderr), Exit: raw.Exit}
	switch {
	case whole:
		// How ssh ended is of no interest now. A program stuck in the driver survives SIGKILL and
		// keeps the connection open until the deadline, but the node has answered.
		return interpret(c, out, ending)
	case errors.Is(ctx.Err(), context.Canceled):
		return out, ctx.Err()
	case errors.Is(err, proc.ErrNotStarted) && ctx.Err() == nil:
		return out, fmt.Errorf("%w: nodes.ssh.command %w", probe.ErrUnusable, err)
	case err != nil:
		return out, fmt.Errorf("%w: ssh timed out", probe.ErrUnreachable)
	case raw.Exit == exitSSH:
		return out, fmt.Errorf("%w: %s", probe.ErrUnreachable, cmp.Or(lastLine(out.Stderr), "ssh ended with exit 255"))
	}
	return out, errGarbled
}

func (h sshHost) ReadFiles(ctx context.Context, patterns ...string) (map[string]string, error) {
	mark := rand.Text()
	argv := append([]string{"sh", "-c", readScript, "nodemend-read", mark}, patterns...)
	out, err := h.Run(ctx, probe.Command{Argv: argv, Limit: readLimit})
	switch {
	case err != nil:
		return nil, err
	case out.Exit != 0:
		return nil, fmt.Errorf("the node's sh ended with exit %d: %s", out.Exit, lastLine(out.Stderr))
	}
	return splitFiles(mark, out.Stdout)
}

// lastLine skips banners and warnings, to get at why a program gave up.
func lastLine(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	return strings.TrimSuffix(text.Line(stderr[strings.LastIndex(stderr, "\n")+1:], 200), ".")
}
