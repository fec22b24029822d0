package config

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Command is one of the site's own checks or remedies.
type Command struct {
	rules.Command
	Argv []string
	// DryRun is what doctor runs in place of Argv.
	DryRun  []string
	Timeout time.Duration
}

// PolicyCommands describes the site's commands to the policy loader.
func (c *Config) PolicyCommands() map[string]rules.Command {
	commands := map[string]rules.Command{}
	for name, command := range c.Commands {
		commands[name] = command.Command
	}
	return commands
}

type commandText struct {
	Argv      []string              `yaml:"argv"`
	DryRun    yamlfile.At[[]string] `yaml:"dry_run"`
	Timeout   duration              `yaml:"timeout"`
	Kind      word                  `yaml:"kind"`
	NeedsIdle bool                  `yaml:"needs_idle"`
}

func (r *reader) commands(texts map[string]yamlfile.At[commandText]) map[string]Command {
	commands := map[string]Command{}
	for name, at := range texts {
		if step.OfCore(name) || name == executor.RebootBySlurm || name == executor.RebootByNode {
			r.fail(at.Line, "%s is one of nodemend's own names; give the command another", name)
		} else if !cluster.ValidName(name) {
			r.fail(at.Line, `a command's name is made of letters, digits, "-", "_" and "."`)
		}
		text, key := at.Value, "commands."+name
		command := Command{
			Command: rules.Command{NeedsIdle: text.NeedsIdle},
			Argv:    r.argv(key+".argv", at.Line, text.Argv), Timeout: r.duration(key+".timeout", text.Timeout, time.Minute),
		}
		if text.DryRun.Set() {
			command.DryRun = r.argv(key+".dry_run", text.DryRun.Line, text.DryRun.Value)
			if slices.Equal(command.DryRun, command.Argv) {
				r.fail(text.DryRun.Line, "%s.dry_run must differ from argv, since doctor runs it on nodes in service", key)
			}
		}
		if text.Kind.Set() {
			command.Kind = r.choice(key+".kind", text.Kind, string(step.KindCheck), string(step.KindAction))
		}
		if step.TraitsOf(name).Limit != "" && command.Kind == string(step.KindCheck) {
			r.fail(text.Kind.Line, "%s takes the place of a built-in action, so it cannot be a check", name)
		}
		commands[name] = command
	}
	return commands
}
