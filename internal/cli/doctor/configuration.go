package doctor

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/step"
)

func (x *exam) checkConfiguration() findings {
	return passed("mode %s, transport %s, reboots by %s", x.config.Mode(), x.config.Transport, strings.Join(x.config.RebootMethods, " or "))
}

func (x *exam) checkTokens(context.Context) (found findings) {
	var tokens []string
	for _, t := range []struct {
		name   string
		secret config.Secret
	}{{"webhook", x.config.WebhookToken}, {"operator", x.config.OperatorToken}} {
		accepted, err := t.secret.Accepted()
		switch file := t.secret.Exposed(); {
		case err != nil:
			found = append(found, failedWith(err, "write one line of random text to it, which "+x.user+" may read")...)
		case len(accepted) == 0:
			found = append(found, warned("there is no "+t.name+" token: its routes are open, and enforce will not start", "set auth."+t.name+"_token_file")...)
		case file != "":
			found = append(found, warned("every user of this machine can read the "+t.name+" token", "chmod o-r "+file)...)
		case slices.ContainsFunc(accepted, func(token string) bool { return slices.Contains(tokens, token) }):
			found = append(found, warned("the two tokens are the same, so whoever sends alerts can also give orders", "write another to auth.operator_token_file")...)
		case len(accepted) > 1:
			found = append(found, warned("there are two "+t.name+" tokens, as during a rotation", "remove the old line once nothing uses it")...)
		}
		tokens = append(tokens, accepted...)
	}
	return found.or(passed("both are set"))
}

func (x *exam) checkCommands(ctx context.Context) (found findings) {
	names := slices.Sorted(maps.Keys(x.config.Commands))
	if len(names) == 0 {
		return skipped("the site has none of its own")
	}
	for _, name := range names {
		if _, err := exec.LookPath(x.config.Commands[name].Argv[0]); err != nil {
			found = append(found, failed(fmt.Sprintf("%s cannot start: %v", name, err), "install its program and make it executable, or correct commands."+name+".argv")...)
		}
		if x.dropsIdle(name) {
			found = append(found, warned(name+" takes the place of a step that waits for the node's jobs, and does not wait",
				"set commands."+name+".needs_idle to true, unless it is safe beside jobs")...)
		}
	}
	return append(found.or(passed("the programs of %s are there", strings.Join(names, ", "))), x.checkDryRuns(ctx, names)...)
}

// dropsIdle reports whether a command runs beside jobs, though the built-in step of its name does not.
func (x *exam) dropsIdle(name string) bool {
	p, err := x.policy()
	return err == nil && step.Builtin()[name].NeedsIdle && !p.Steps()[name].NeedsIdle
}
