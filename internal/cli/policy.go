package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/internal/policy/schema"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/rules"
)

func policyCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "policy", Short: "Check, test and try a policy folder, with no server",
		Long: "Check, test and try a policy folder, with no server. DIR may be \"builtin\".\n" +
			"The site's commands are read from --config, by default the nodemend.yaml beside the folder.",
	}
	return withSubcommands(cmd, policyCheckCommand(s), policyTestCommand(s), evalCommand(s), policyShowCommand(s),
		upgradeCommand(s), schemasCommand(), backtestCommand(s), diffCommand(s))
}

// policyFolder is a policy with the configuration that goes with it.
type policyFolder struct {
	files   fs.FS
	options rules.Options
	config  *config.Config
}

func (s *site) policyFolder(dir string) (policyFolder, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return policyFolder{}, err
	}
	var p policyFolder
	if p.config, err = s.load(filepath.Join(filepath.Dir(absolute), config.FileName)); err != nil {
		return p, err
	}
	if _, err := os.Stat(dir); dir == server.Builtin && errors.Is(err, os.ErrNotExist) {
		dir = ""
	}
	p.files, p.options = server.PolicyFiles(dir, p.config)
	return p, nil
}

func policyCheckCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check DIR", Short: "Find mistakes, with file and line", Args: arguments(1, 1),
		Example: "  nodemend policy check /etc/nodemend/policies",
	}
	out := newReporter(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		folder, err := out.open(s, args[0])
		if err != nil {
			return err
		}
		report := check.Check(folder.files, folder.options)
		out.show(cmd.ErrOrStderr(), report.Findings)
		if findings, found := errors.AsType[yamlfile.Findings](report.Err()); found {
			return fmt.Errorf("%s has %s", args[0], text.Count(len(findings), "finding"))
		}
		policy := report.Suite.Policy()
		ruleCount, playbookCount := policy.Size()
		cmd.Printf("%s is fine: %s, %s, %s; revision %s\n", args[0], text.Count(ruleCount, "rule"),
			text.Count(playbookCount, "playbook"), text.Count(len(report.Scenarios), "scenario"), policy.Revision)
		return nil
	}
	return cmd
}

func schemasCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schemas DIR", Short: "Write this release's JSON Schemas for editors into DIR", Args: arguments(1, 1),
		Example: "  nodemend policy schemas .schemas",
		RunE:    func(_ *cobra.Command, args []string) error { return schema.Write(args[0]) },
	}
}
