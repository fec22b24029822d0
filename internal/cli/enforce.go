package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/doctor"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
)

func enforceCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "enforce", Short: "Leave observe mode, if doctor finds no failure", Args: arguments(0, 0),
		Long: "Run doctor, set \"mode: enforce\" in the configuration, and restart the service nodemend.\n" +
			"From then on nodemend drains, reboots and reports nodes. Every open fault is decided again.",
		Example: "  sudo nodemend enforce",
	}
	force := cmd.Flags().Bool("force", false, "go on despite doctor's failures")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		c, err := s.writtenConfig()
		if err != nil {
			return err
		}
		report := doctor.Run(ctx, s.config, doctor.Options{Timeout: doctor.DefaultTimeout})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		report.Next = ""
		report.Print(forPeople(cmd))
		if report.Verdict == doctor.Fail && !*force {
			return fmt.Errorf("the mode stays %s: apply the fixes above, or give --force", c.Mode())
		}
		if !c.Enforce {
			if err := setEnforce(s.configFile()); err != nil {
				return err
			}
		}
		cmd.Printf("%s has mode: enforce.\n", s.configFile())
		if !isPackaged(ctx, c) || !isActive(ctx, ownUnit) {
			cmd.Println("Next: restart nodemend serve, which then acts.")
			return nil
		}
		if err := systemctl(ctx, "restart", ownUnit); err != nil {
			return err
		}
		cmd.Printf("Restarted the service, which now acts. To hold it: %s\n", s.command("pause"))
		return nil
	}
	return cmd
}

var observeMode = regexp.MustCompile(`(?im)(^|[{,] *)(mode *: *["']?)observe\b`)

// setEnforce changes one word, or adds one line. It puts the file back if that does not load as enforce.
func setEnforce(file string) error {
	original, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	edited := observeMode.ReplaceAll(text.Decode(original), []byte("${1}${2}enforce"))
	if !observeMode.Match(text.Decode(original)) {
		edited = append(edited, "\nmode: enforce\n"...)
	}
	if err := wholefile.Write(file, edited); err != nil {
		return err
	}
	c, err := config.Load(file)
	if err == nil && c.Enforce {
		return nil
	}
	return errors.Join(fmt.Errorf("%s is left as it was, since it does not load with mode: enforce", file), err, wholefile.Write(file, original))
}
