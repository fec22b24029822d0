package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/internal/policy/schema"
	"github.com/nodemend/nodemend/internal/policy/upgrade"
	"github.com/nodemend/nodemend/rules"
)

// upgrader is one run of policy upgrade.
type upgrader struct {
	cmd                         *cobra.Command
	dir                         string
	dryRun, force, discardEdits bool
}

func upgradeCommand(s *site) *cobra.Command {
	u := &upgrader{}
	u.cmd = &cobra.Command{
		Use: "upgrade DIR", Short: "Renew DIR/base with this release's policy, and show what that changes", Args: arguments(1, 1),
		Long: "Renew DIR/base with this release's policy, and show what that changes. Your own files stay as they are.\n" +
			"A folder with no base/ is converted: your edits stay in it, and the rest moves to base/.\n" +
			"Nothing is written unless the result passes policy check and policy test.",
		Example: "  nodemend policy upgrade policies --dry-run\n  nodemend policy upgrade policies",
		RunE: func(_ *cobra.Command, args []string) error {
			u.dir = filepath.Clean(args[0])
			return u.run(s)
		},
	}
	u.cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "show the changes, and write nothing")
	u.cmd.Flags().BoolVar(&u.force, "force", false, "write even if the result fails its check or its tests")
	u.cmd.Flags().BoolVar(&u.discardEdits, "discard-edits", false, "undo the edits made inside base/, and keep a copy of those files")
	return u.cmd
}

func (u *upgrader) run(s *site) error {
	if _, err := os.Stat(u.dir); err != nil {
		return fmt.Errorf("there is no policy folder to upgrade: %w", err)
	}
	if upgrade.Unfinished(u.dir) {
		if u.dryRun {
			return fmt.Errorf("an upgrade of %s was cut off; run this without --dry-run to finish it", u.dir)
		}
		if err := upgrade.Finish(u.dir); err != nil {
			return err
		}
		u.cmd.Println("Finished the upgrade that was cut off.")
	}
	folder, err := s.policyFolder(u.dir)
	if err != nil {
		return err
	}
	plan, err := upgrade.NewPlan(folder.files, folder.options)
	switch {
	case err != nil:
		return err
	case plan.Empty():
		u.cmd.Printf("%s has this release's base already.\n", u.dir)
		return u.renewSchemas()
	case len(plan.Edited) > 0 && !u.discardEdits:
		return fmt.Errorf("nothing is changed, since these files in %s are not as nodemend wrote them:\n  %s\n"+
			"Make each change in a file outside base/, and then run this again with --discard-edits", u.dir, text.Printable(strings.Join(plan.Edited, "\n  ")))
	}
	report := check.Check(plan.Result(), folder.options)
	u.show(folder, plan, report)
	if _, err := report.Verify(); err != nil && !u.force {
		return fmt.Errorf("nothing is changed, since the result would fail:\n%w\nMend that first, or write it with --force and mend it then", err)
	} else if err != nil {
		u.cmd.PrintErrf("warning: the result fails:\n%s\n", text.Printable(err.Error()))
	} else {
		u.cmd.Printf("The result passes its check and %s.\n", text.Count(len(report.Scenarios), "test"))
	}
	if u.dryRun {
		u.cmd.Println("This was a dry run, and nothing is written.")
		return nil
	}
	return u.write(plan)
}

func (u *upgrader) show(folder policyFolder, plan *upgrade.Plan, report check.Report) {
	var sections []upgrade.Section
	if len(plan.Notes) > 0 {
		sections = append(sections, upgrade.Section{Title: "Your files", Lines: plan.Notes})
	}
	before, outline := rules.Inspect(folder.files, folder.options)
	switch after := report.Suite.Policy(); {
	case before == nil:
		u.cmd.Println("The policy does not load as it is, so there are no decisions to compare.")
	case after != nil:
		changes := upgrade.Changes(upgrade.Version{Policy: before, Outline: outline}, upgrade.Version{Policy: after, Outline: report.Suite.Folder()})
		sections = append(sections, changes...)
		if len(changes) == 0 {
			u.cmd.Println("No decision changes.")
		}
	}
	for _, section := range sections {
		u.cmd.Printf("%s:\n  %s\n\n", section.Title, text.Printable(strings.Join(section.Lines, "\n  ")))
	}
}

func (u *upgrader) write(plan *upgrade.Plan) error {
	if err := plan.Apply(u.dir); err != nil {
		return err
	}
	u.cmd.Printf("%s has this release's base now.\n", u.dir)
	if plan.Backup != "" {
		u.cmd.Printf("The files as they were are in %s, which git ignores.\n", filepath.Join(u.dir, plan.Backup))
	}
	workflow := filepath.Join(u.dir, "..", workflowFile)
	if written, err := os.ReadFile(workflow); err == nil && !strings.Contains(string(written), "nodemend@"+pinnedVersion()) {
		u.cmd.Printf("Make %s install this release too: %s.\n", workflow, currentVersion())
	}
	u.cmd.Printf("To replay your own history through both, before you commit: nodemend policy diff HEAD %s\n", shellPath(u.dir))
	return u.renewSchemas()
}

// renewSchemas writes over the schemas that init put beside the folder, if they are there.
func (u *upgrader) renewSchemas() error {
	dir := filepath.Join(u.dir, "..", schemasDir)
	if _, err := os.Stat(filepath.Join(dir, schema.For("limits.yaml"))); u.dryRun || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return schema.Write(dir)
}
