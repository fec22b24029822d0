// Package command runs a site's own program as a check or a remedy, or to tell a job's owner.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/proc"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	defaultTimeout = time.Minute
	maxLastLine    = 200
	maxExcerpt     = 4 << 10
)

// Settings describes one command.
type Settings struct {
	// Argv is the program and its arguments. No shell reads them.
	Argv []string
	// Timeout ends the program and its children; one minute if zero.
	Timeout time.Duration
	// Dir is the program's working directory; nodemend's own if empty.
	Dir string
	// Bundle saves an incident's archive for a ticket, and returns its path. It may be nil.
	Bundle func(context.Context, bus.Incident) (string, error)
}

// Responder runs one command. It is safe for concurrent use.
type Responder struct {
	argv    []string
	timeout time.Duration
	dir     string
	bundle  func(context.Context, bus.Incident) (string, error)
}

// New returns a Responder. The program need not exist yet.
func New(s Settings) *Responder {
	return &Responder{argv: slices.Clone(s.Argv), timeout: cmp.Or(s.Timeout, defaultTimeout), dir: s.Dir, bundle: s.Bundle}
}

// Run runs the program with the incident as JSON on its standard input. Exit 0 is a pass, 1 a
// failure, and anything else or a timeout is unknown, and will be retried. An action that a crash
// interrupted is not run again.
func (r *Responder) Run(ctx context.Context, req step.Request) step.Result {
	if req.Stop {
		return step.Resultf(step.Pass, "the command has ended")
	}
	if req.Action && req.Progress != step.NotYet {
		return step.Resultf(step.Pass, "%s may have run before nodemend stopped, so it is not run again and the checks decide", req.Step).WithProgress(step.Done)
	}
	result, _ := r.run(ctx, req)
	return result
}

// run also returns the last line of the program's standard output.
func (r *Responder) run(ctx context.Context, req step.Request, env ...string) (step.Result, string) {
	if len(r.argv) == 0 {
		return step.Impossible("the command %s has no argv", req.Step), ""
	}
	incident, err := json.Marshal(req.Incident)
	if err != nil {
		return step.Impossible("the incident cannot be given to %s: %v", req.Step, err), ""
	}

	out, err := r.execute(ctx, incident, append(environment(req), env...))
	if errors.Is(err, proc.ErrNotStarted) && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		return step.Impossible("%s %v; correct its argv under commands in the configuration", req.Step, err), ""
	}

	verdict, outcome := judge(out.Exit)
	if err != nil {
		verdict, outcome = step.Unknown, "timed out after "+r.timeout.String()
		if ctx.Err() != nil {
			outcome = "was interrupted"
		}
	}
	result := step.Resultf(verdict, "it %s", outcome)
	// An action that was cut off may be half done, so a person decides whether it runs again.
	result.Permanent = err != nil && ctx.Err() == nil && req.Action
	// Whoever shows the summary puts the step and the verdict before it.
	switch said := cmp.Or(text.LastLine(string(out.Stdout), maxLastLine), text.LastLine(string(out.Stderr), maxLastLine)); {
	case said == "":
	case verdict == step.Unknown:
		result.Summary += ": " + said
	default:
		result.Summary = said
	}
	// The arguments may hold a password, and the timeline is published.
	result.Evidence = []bus.Evidence{{Command: r.argv[0], Exit: out.Exit, Output: excerpt(out)}}
	return result, text.LastLine(string(out.Stdout), maxLastLine)
}

func (r *Responder) execute(ctx context.Context, input []byte, env []string) (proc.Output, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	return proc.Run(ctx, proc.Cmd{Argv: r.argv, Env: env, Trusted: true, Dir: r.dir, Stdin: append(input, '\n')})
}

func judge(exit int) (verdict step.Verdict, outcome string) {
	switch exit {
	case 0:
		return step.Pass, "exited 0"
	case 1:
		return step.Fail, "exited 1"
	case -1:
		return step.Unknown, "was ended by a signal"
	}
	return step.Unknown, fmt.Sprintf("exited %d, which is neither pass (0) nor fail (1)", exit)
}

func excerpt(out proc.Output) string {
	stdout, stderr := text.Excerpt(string(out.Stdout), maxExcerpt), text.Excerpt(string(out.Stderr), maxExcerpt)
	return strings.Trim(stdout+"\n"+stderr, "\n")
}
