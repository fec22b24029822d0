package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const maxNodeWords = 300

func (x *exam) checkNodes(context.Context) findings {
	visits, err := x.visits()
	switch {
	case errors.Is(err, noTransport):
		steps := x.stepsOn("")
		if len(steps) == 0 {
			return skipped(string(noTransport))
		}
		return warned("nodes.transport is none, so the policy's "+text.Count(len(steps), "step")+" on nodes cannot run: enforce would drain, and then ask a person",
			"set nodes.transport to ssh or agent")
	case errors.Is(err, noServer):
		return warned("the agents were not tried, since only a running server can call them", "start nodemend serve, and run doctor again")
	case err != nil:
		return skippedOrFailed(err, "try nodes.ssh.command by hand"+moreTime)
	}
	fix := "make nodes.ssh.command reach the node for " + x.user + " with no prompt: check the network, the key and known_hosts, and give ssh -o BatchMode=yes"
	if x.config.Transport == config.TransportAgent {
		fix = "see that nodemend-agent runs there, is of this release, and has a credential from nodemend agent-credential; its log has the cause"
	}
	var amiss alike
	for _, v := range visits {
		if v.Error != "" {
			amiss.add(v.node, failed(plainly(text.Line(strings.ReplaceAll(v.Error, " "+v.node+" ", " NODE "), maxNodeWords)), fix))
		}
	}
	found := amiss.findings()
	if answered, err := x.answered(); err == nil {
		found = append(passed("%s reached by %s", visited(answered), x.config.Transport), found...)
	}
	return found
}

func (x *exam) checkSudo(context.Context) findings {
	return x.checkLacks(true, "each command that needs root is allowed on %s")
}

func (x *exam) checkTools(context.Context) findings {
	return x.checkLacks(false, "each program that the playbooks need is on %s")
}

func (x *exam) checkLacks(refused bool, allWell string) findings {
	visits, err := x.answered()
	if _, policyErr := x.policy(); policyErr != nil {
		err = noPolicy
	}
	if err != nil {
		return skipped(err.Error())
	}
	var amiss alike
	for _, v := range visits {
		lacks := slices.DeleteFunc(slices.Clone(v.Lacks), func(l step.Lack) bool { return l.Refused != refused })
		if refused && len(lacks) > 0 {
			amiss.add(v.node, refusals(lacks))
			continue
		}
		for _, lack := range lacks {
			amiss.add(v.node, x.missing(lack))
		}
	}
	return amiss.findings().or(passed(allWell, visited(visits)))
}

// refusals is one finding, since one sudoers file puts them all right.
func refusals(lacks []step.Lack) findings {
	var commands, steps []string
	for _, lack := range lacks {
		program, _, _ := strings.Cut(lack.Program, " ")
		if program != "journalctl" { // its arguments would fill the screen
			program = lack.Program
		}
		commands = append(commands, "`"+text.Line(program, maxNodeWords)+"`")
		steps = append(steps, lack.Steps...)
	}
	slices.Sort(steps)
	return lacking(steps, "sudo does not allow "+strings.Join(commands, ", "),
		`allow each in sudoers with NOPASSWD (deploy/sudoers has the files, as does /usr/share/nodemend/sudoers), or `+without(slices.Compact(steps)))
}

func (x *exam) missing(lack step.Lack) findings {
	fix := "install it"
	switch {
	case lack.Tool != "" && x.config.Transport == config.TransportAgent:
		fix += ", set tools." + lack.Tool + " in the agent's configuration"
	case lack.Tool != "":
		fix += ", set nodes.tools." + lack.Tool
	}
	return lacking(lack.Steps, text.Line(lack.Program, maxNodeWords)+" is not installed", fix+", or "+without(lack.Steps))
}

// lacking is only a warning if a repair can do without all of the steps.
func lacking(steps []string, problem, fix string) findings {
	if slices.ContainsFunc(steps, func(name string) bool { return !step.Lookup(name).Dispensable() }) {
		return failed(problem, fix)
	}
	return warned(problem, fix)
}

// without says how to do without some steps.
func without(steps []string) string {
	var ways []string
	if skippable := slices.DeleteFunc(slices.Clone(steps), func(name string) bool { return name == step.Reboot }); len(skippable) > 0 {
		ways = append(ways, "add "+strings.Join(skippable, ", ")+" to skip in checks.yaml")
	}
	if slices.Contains(steps, step.Reboot) {
		ways = append(ways, "take node out of reboot.method")
	}
	return strings.Join(ways, " and ")
}
