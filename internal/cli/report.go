package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/report"
)

func reportCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", Short: "Sum up a period: availability, faults, hours lost, jobs hit, repeat offenders and open cases", Args: arguments(0, 0),
		Example: "  nodemend report --since 30d\n  nodemend report --since 2026-01-01 --until 2026-02-01 --csv > january.csv",
	}
	since := cmd.Flags().String("since", report.DefaultSince, "the start: a length of time before now, a date in UTC, or an RFC 3339 time")
	until := cmd.Flags().String("until", "", "the end, written likewise; a date's own day is not included (default now)")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	asCSV := cmd.Flags().Bool("csv", false, "print CSV, one figure in each row")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *asJSON && *asCSV {
			return errors.New("give either --json or --csv")
		}
		if _, err := report.ParsePeriod(*since, *until, time.Now()); err != nil {
			return err
		}
		client, err := s.client()
		if err != nil {
			return err
		}
		summary, err := client.Report(cmd.Context(), *since, *until)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), summary)
		case *asCSV:
			return summary.WriteCSV(cmd.OutOrStdout())
		}
		render.Report(forPeople(cmd), summary)
		return nil
	}
	return cmd
}
