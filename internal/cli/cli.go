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
	"syscall"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/api"
)

// version is set by the Makefile. Otherwise Go's build information is used.
var version string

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

// site is the configuration that the flags point to.
type site struct{ file string }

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
		{"Getting started:", []*cobra.Command{demoCommand(), initCommand(), connectCommand(s), doctorCommand(s), enforceCommand(s), checkNodesCommand(s), serveCommand(s), agentCredentialCommand(s), versionCommand()}},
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

// load reads the file that was named, or else the first of the candidates that exists, or else the defaults.
func (s *site) load(candidates ...string) (*config.Config, error) {
	if file := s.find(candidates...); file != "" {
		return config.Load(file)
	}
	return config.Default()
}

func (s *site) find(candidates ...string) string {
	if s.file != "" {
		return s.file
	}
	for _, file := range candidates {
		if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
			return file
		}
	}
	return ""
}

// configFile is empty if there is none.
func (s *site) configFile() string { return s.find(config.FileName, packagedDir()+"/"+config.FileName) }

func (s *site) config() (*config.Config, error) { return s.load(s.configFile()) }

// writtenConfig is config for a command that the defaults will not do for.
func (s *site) writtenConfig() (*config.Config, error) {
	if s.configFile() == "" {
		return nil, errors.New("there is no configuration: write one with nodemend init, or name it with --config")
	}
	return s.config()
}

// flags is what another command needs to use the same configuration.
func (s *site) flags() string {
	if s.file == "" || s.file == os.Getenv("NODEMEND_CONFIG") {
		return ""
	}
	return " --config " + shellPath(s.file)
}

func (s *site) command(name string) string { return "nodemend " + name + s.flags() }

func (s *site) client() (*api.Client, error) {
	c, err := s.config()
	if err != nil {
		return nil, err
	}
	return api.ClientOf(c)
}

// arguments is cobra.RangeArgs with the usage in its message.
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
