package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/server/api"
)

func incidentsCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "incidents", Short: "List the open incidents", Args: arguments(0, 0),
		Example: "  nodemend incidents --watch\n  nodemend incidents --state attention --rack r7\n" +
			"  nodemend incidents --state all --node 'gpu-[1-18]' --since 7d\n  nodemend incidents --playbook replace --json",
	}
	var filter api.Filter
	flags := cmd.Flags()
	flags.StringVar(&filter.State, "state", "open", "open, all, or one state, such as attention or closed")
	flags.StringVar(&filter.Nodes, "node", "", "only those of these nodes, as a hostlist")
	flags.StringVar(&filter.Rack, "rack", "", "only those in this rack")
	flags.StringVar(&filter.Playbook, "playbook", "", "only those with this playbook")
	flags.StringVar(&filter.Issue, "issue", "", "only those with this issue, such as XID79")
	flags.BoolVar(&filter.Members, "members", false, "also list the nodes' incidents that are part of another")
	since := flags.String("since", "", "only those that changed since then: 12h, 7d, a date in UTC or an RFC 3339 time")
	watching := flags.BoolP("watch", "w", false, "go on to print a line for each change, until interrupted")
	asJSON := flags.Bool("json", false, "print JSON; with --watch, one incident on each line")
	exitCode := flags.Bool("exit-code", false, "exit 2 if any incident matches")
	completeFlag(cmd, "state", cobra.FixedCompletions(api.States(), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "node", s.completeIncidents("all"))
	s.completeSharedFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *watching && *exitCode {
			return errors.New("give either --watch or --exit-code")
		}
		if flags.Changed("node") {
			if _, err := cluster.Expand(filter.Nodes); err != nil {
				return err
			}
		}
		if *since != "" {
			period, err := report.ParsePeriod(*since, "", time.Now())
			if err != nil {
				return err
			}
			filter.Since = period.Since
		}
		client, err := s.client()
		if err != nil {
			return err
		}
		if *watching {
			return watch(cmd, client, filter, *asJSON)
		}
		incidents, err := client.Find(cmd.Context(), filter)
		if err == nil && len(incidents) == 0 {
			err = checkNames(cmd.Context(), client, filter)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = printJSON(cmd.OutOrStdout(), view.Page{Incidents: incidents})
		default:
			render.Incidents(forPeople(cmd), incidents, time.Now())
		}
		if err == nil && *exitCode && len(incidents) > 0 {
			return errFound
		}
		return err
	}
	return cmd
}
