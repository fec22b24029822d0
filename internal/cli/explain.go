package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/server/api"
)

func explainCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain NODE", Short: "Tell the story of a node's latest incident, or of a job", Args: arguments(0, 1),
		Example:           "  nodemend explain gpu-17\n  nodemend explain 20260105-42    # an earlier incident, by its id\n  nodemend explain --rack r7\n  nodemend explain --job 4711",
		ValidArgsFunction: s.completeIncidents("all"),
	}
	rack := cmd.Flags().String("rack", "", "a rack's latest incident")
	full := cmd.Flags().Bool("full", false, "show every GPU, every line and all of the evidence")
	job := cmd.Flags().String("job", "", "what happened to a job: 4711, 4711_3 or 4711+0")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *rack != "" {
			args = append(args, bus.Incident{Scope: bus.ScopeRack, Rack: *rack}.Target())
		}
		switch ofJob := cmd.Flags().Changed("job"); {
		case ofJob && len(args) == 0:
			return explainJob(s, cmd, *job, *asJSON, *full)
		case ofJob || len(args) != 1:
			return errors.New("usage: nodemend explain NODE, or nodemend explain --rack RACK, or nodemend explain --job ID")
		}
		return show(s, cmd, *asJSON,
			func(client *api.Client) (view.Account, error) { return client.Explain(cmd.Context(), args[0]) },
			func(w io.Writer, account view.Account) { render.Account(w, account, *full) })
	}
	return cmd
}

func explainJob(s *site, cmd *cobra.Command, id string, asJSON, full bool) error {
	if _, err := cluster.ParseJobSelector(id); err != nil {
		return fmt.Errorf("--job: %w", err)
	}
	return show(s, cmd, asJSON,
		func(client *api.Client) (view.JobAccount, error) { return client.ExplainJob(cmd.Context(), id) },
		func(w io.Writer, account view.JobAccount) { render.Job(w, strings.TrimSpace(id), account, full) })
}
