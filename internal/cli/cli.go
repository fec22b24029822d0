// Package cli holds nodemend's commands: flags, wiring and printing.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // a gate may name a time zone, on a machine that has none

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// version is set by the Makefile. Otherwise Go's build information is used.
var version string

// standardStream, in place of a file's name, is standard input or output.
const standardStream = "-"

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := newRoot().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, text.Printable(err.Error()))
	return 1
}

func newRoot() *cobra.Command {
	s := &site{}
	root := &cobra.Command{
		Use:   "nodemend",
		Short: "Takes a Slurm GPU node from an alert to back in service, or reported for replacement",
		Long:  "nodemend takes a Slurm GPU node from an alert to back in service, or reported for replacement.\n\n" + exitStatusHelp,
		Example: "  nodemend demo                 # see it work, on a simulated cluster\n  nodemend init /etc/nodemend   # then nodemend doctor names each next step\n" +
			"  nodemend status               # what needs a person",
		SilenceErrors: true, SilenceUsage: true, Version: currentVersion(),
	}
	root.SetOut(text.Escaping(os.Stdout))
	root.SetErr(text.Escaping(os.Stderr))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&s.file, "config", os.Getenv("NODEMEND_CONFIG"),
		"configuration file (default $NODEMEND_CONFIG, ./nodemend.yaml or /etc/nodemend/nodemend.yaml)")
	addColourFlag(root)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Getting started:", []*cobra.Command{demoCommand(), initCommand(), connectCommand(s), doctorCommand(s), enforceCommand(s), checkCommand(s), serveCommand(s), agentCredentialCommand(s), versionCommand()}},
		{"Reading:", []*cobra.Command{statusCommand(s), incidentsCommand(s), campaignsCommand(s), explainCommand(s), bundleCommand(s), historyCommand(s), baselineCommand(s), reportCommand(s)}},
		{"By hand, through the same gate:", append(handCommands(s), acceptCommand(s))},
		{"Control:", orderCommands(s)},
		{"People:", []*cobra.Command{tokenCommand(s), auditCommand(s)}},
		{"Storage:", []*cobra.Command{storageCommand(s)}},
		{"nodemend's own store:", []*cobra.Command{backupCommand(s), restoreCommand(s)}},
		{"Policies:", []*cobra.Command{policyCommand(s)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// withSubcommands makes a command that only holds others. It needs Args and RunE, or cobra would answer
// a misspelt subcommand with the help and exit 0.
func withSubcommands(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
}

// nodesIn expands arguments that are each a hostlist.
func nodesIn(args []string) ([]string, error) { return cluster.Expand(strings.Join(args, ",")) }

// arguments is cobra.RangeArgs with the usage in its message. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || (most >= 0 && len(args) > most) {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  nodemend version", Args: arguments(0, 0),
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Printf("nodemend %s (%s, %s/%s)\n", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
