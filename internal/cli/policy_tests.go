package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/sim/scenario"
)

const storyLines = 40

func policyTestCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "test DIR", Short: "Run the scenarios in DIR/tests and DIR/base/tests, in virtual time", Args: arguments(1, 1),
		Example: "  nodemend policy test /etc/nodemend/policies",
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "print the whole timeline of every scenario")
	only := cmd.Flags().String("run", "", "run only the scenarios whose name holds this text")
	whole := cmd.Flags().Bool("require-coverage", false, "fail unless the tests reach every rung, and every rule that is turned on")
	cmd.MarkFlagsMutuallyExclusive("run", "require-coverage")
	out := newReporter(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		folder, err := out.open(s, args[0])
		if err != nil {
			return err
		}
		suite, loadErr := scenario.NewSuite(folder.files, folder.options)
		if suite.Folder().Steps == nil {
			return loadErr
		}
		scenarios, testsErr := suite.Own()
		if errors.Join(out.refuse(loadErr), out.refuse(testsErr)) != nil {
			return errReported
		}
		var outcomes []scenario.Outcome
		failed := 0
		for _, each := range scenarios {
			if strings.Contains(each.Name, *only) && cmd.Context().Err() == nil {
				outcome := each.RunWithin(cmd.Context())
				out.outcome(outcome, *verbose)
				outcomes = append(outcomes, outcome)
				if len(outcome.Failures) > 0 {
					failed++
				}
			}
		}
		switch {
		case cmd.Context().Err() != nil:
			return context.Cause(cmd.Context())
		case len(outcomes) == 0:
			return fmt.Errorf("%s: no scenario to run", filepath.Join(args[0], "tests"))
		}
		coverage := suite.Coverage(outcomes)
		if *only == "" && failed == 0 {
			out.coverage(coverage, suite.Folder().HasBase)
		}
		cmd.Printf("%d passed, %d failed\n", len(outcomes)-failed, failed)
		switch {
		case failed > 0:
			return errReported
		case *whole && !coverage.Full():
			return errors.New("the tests do not reach every rule and rung")
		}
		return nil
	}
	return cmd
}

func (r *reporter) coverage(c scenario.Coverage, hasBase bool) {
	for _, missed := range c.Missed {
		r.cmd.Println(text.Printable(missed.String()))
		r.annotate(missed)
	}
	title := "coverage"
	if hasBase {
		title = "coverage of your own files"
	}
	r.cmd.Printf("%s: %d of %s, %d of %s\n", title, c.Rules.Reached, text.Count(c.Rules.Of, "rule"), c.Rungs.Reached, text.Count(c.Rungs.Of, "rung"))
}

func (r *reporter) outcome(outcome scenario.Outcome, verbose bool) {
	cmd := r.cmd
	if len(outcome.Failures) == 0 {
		cmd.Println("ok  ", text.Printable(outcome.Name))
	} else {
		cmd.Printf("FAIL %s\n%s\n", text.Printable(outcome.Name), text.Printable(outcome.Failures.Error()))
		for _, f := range outcome.Failures {
			f.Message = outcome.Name + ": " + f.Message
			r.annotate(f)
		}
	}
	story := outcome.Story
	switch {
	case verbose:
	case len(outcome.Failures) == 0:
		return
	case len(story) > storyLines:
		story = append(story[:storyLines], fmt.Sprintf("[%d more lines with --verbose]", len(story)-storyLines))
	}
	for _, line := range story {
		cmd.Println("    ", line)
	}
}
