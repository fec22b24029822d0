package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/agent"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/slurm"
)

// Together these stay within the 60 seconds after which slurmd kills its HealthCheckProgram.
const (
	checkTimeout = 45 * time.Second
	drainTimeout = 10 * time.Second
)

func checkCommand(load func() (*agent.Config, error), status *int) *cobra.Command {
	cmd := &cobra.Command{Use: "check [CHECK...]", Short: "Run the checks that only read, once; exit 0 for pass, 1 for fail, 2 for unknown"}
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with the evidence")
	drain := cmd.Flags().Bool("drain", false, "drain this node if a check fails and nobody has drained it")
	timeout := cmd.Flags().Duration("timeout", checkTimeout, "how long the checks may take")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		c, err := load()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		report, err := agent.Check(ctx, c, names)
		if err != nil {
			return err
		}
		if *drain && report.Verdict == step.Fail {
			ctx, cancel := context.WithTimeout(cmd.Context(), drainTimeout)
			defer cancel()
			report.Drain = agent.Drain(ctx, slurm.New(slurm.Settings{}), report)
		}
		*status = map[step.Verdict]int{step.Pass: exitPass, step.Fail: exitFail, step.Unknown: exitUnknown}[report.Verdict]
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		return printReport(cmd.OutOrStdout(), report)
	}
	return cmd
}

func printReport(w io.Writer, report agent.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, check := range report.Checks {
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Verdict, check.Name, check.Summary)
	}
	fmt.Fprintf(table, "%s: %s\n", report.Node, report.Verdict)
	if report.Drain != "" {
		fmt.Fprintln(table, report.Drain)
	}
	return table.Flush()
}
