package doctor

import (
	"context"
	"strings"

	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/command"
)

// checkDryRuns runs each command's dry run for a few nodes. A reboot method should have one.
func (x *exam) checkDryRuns(ctx context.Context, names []string) (found findings) {
	for _, name := range names {
		if site := x.config.Commands[name]; site.DryRun != nil {
			found = append(found, x.tryCommand(ctx, name, command.Settings{Argv: site.DryRun, Timeout: site.Timeout, Dir: x.config.Dir})...)
		} else if x.rebootsBy(name) {
			found = append(found, warned("the reboot method "+name+" was not tried",
				"set commands."+name+".dry_run to a command that reaches the same BMC or API, and changes nothing")...)
		}
	}
	return found
}

func (x *exam) tryCommand(ctx context.Context, name string, dryRun command.Settings) findings {
	names, err := x.chosenNodes()
	if err != nil {
		return skipped(name + " was not tried: " + err.Error())
	}
	var amiss alike
	for _, v := range visitEach(names, func(node string) (ready executor.Readiness) {
		if r := command.New(dryRun).Run(ctx, step.Request{Step: name, Node: node}); r.Verdict != step.Pass {
			ready.Error = r.Summary
		}
		return ready
	}) {
		if v.Error != "" {
			amiss.add(v.node, failed("the dry run of "+name+" failed: "+strings.ReplaceAll(v.Error, v.node, "NODE"), "put that right, or stop using "+name))
		}
	}
	return amiss.findings().or(passed("the dry run of %s passes for %s", name, hostlist(names)))
}
