package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/server/api"
)

// acceptFlags are those of nodemend accept that are no part of its order.
type acceptFlags struct {
	length, results       string
	noWait, asCSV, asJSON bool
}

func acceptCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "accept NODES", Short: "Hold new nodes, test them under load, and return those that pass", SuggestFor: []string{"burn-in", "burnin"},
		Example: "  nodemend accept 'gpu-[65-82]' --for 4h\n  nodemend accept --results campaign-3 --csv > rack7.csv",
	}
	cmd.ValidArgsFunction = s.fromServer(nodeNames)
	order := core.Order{Verb: core.OrderRun, Campaign: &campaign.Options{Playbook: campaign.Acceptance, Together: true}}
	var f acceptFlags
	flags := cmd.Flags()
	flags.StringVar(&f.length, "for", "4h", "how long the load tests go on")
	flags.StringVar(&order.Rack, "rack", "", "a rack, in place of NODES")
	flags.StringVar(&order.Reason, "reason", "", "why, for the timeline")
	flags.BoolVar(&order.DryRun, "dry-run", false, "say what would happen, and change nothing")
	flags.BoolVar(&f.noWait, "no-wait", false, "start it, and do not wait for the table")
	flags.StringVar(&f.results, "results", "", "start nothing, and print the table of this campaign as it stands")
	flags.BoolVar(&f.asCSV, "csv", false, "print the table as CSV, with every test and GPU")
	flags.BoolVar(&f.asJSON, "json", false, "print the table as JSON")
	s.completeSharedFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("csv", "json", "no-wait", "dry-run")
	for _, name := range []string{"for", "rack", "reason", "dry-run", "no-wait"} {
		cmd.MarkFlagsMutuallyExclusive("results", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.complete(cmd, &order, args); err != nil {
			return err
		}
		client, err := s.client()
		if err != nil {
			return err
		}
		var k campaign.View
		switch {
		case f.noWait || order.DryRun:
			return send(cmd, s, order, false)
		case f.results != "":
			k, err = campaignByID(cmd.Context(), client, f.results)
		default:
			k, err = f.runToItsEnd(cmd, client, order)
		}
		if err != nil {
			return err
		}
		return f.printResults(cmd, client, k)
	}
	return cmd
}

// complete puts the nodes and the length into the order.
func (f acceptFlags) complete(cmd *cobra.Command, order *core.Order, args []string) (err error) {
	switch {
	case f.results != "" && len(args) == 0:
		return nil
	case cmd.Flags().Changed("results"):
		return errors.New("--results takes a campaign's id, and no nodes")
	case (len(args) == 0) == (order.Rack == ""):
		return errors.New("accept needs either nodes or a rack")
	}
	if order.Campaign.For, err = yamlfile.ParseDuration(f.length); err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	if order.Campaign.For == 0 {
		return errors.New("--for must be above 0")
	}
	if len(args) > 0 {
		order.Nodes, err = nodesIn(args)
	}
	return err
}

// runToItsEnd keeps its progress out of CSV and JSON.
func (f acceptFlags) runToItsEnd(cmd *cobra.Command, client *api.Client, order core.Order) (campaign.View, error) {
	if f.asCSV || f.asJSON {
		defer cmd.SetOut(cmd.OutOrStdout())
		cmd.SetOut(cmd.ErrOrStderr())
	}
	reply, err := give(cmd, client, order)
	switch {
	case err != nil:
		return campaign.View{}, err
	case reply.Campaign == "":
		return campaign.View{}, errReported
	}
	cmd.Println("It goes on if you stop waiting. For the table at any time: nodemend accept --results " + reply.Campaign)
	return followCampaign(cmd, client, reply.Campaign)
}

func (f acceptFlags) printResults(cmd *cobra.Command, client *api.Client, k campaign.View) error {
	incidents, err := client.Find(cmd.Context(), api.Filter{State: "all", Playbook: k.Playbook, Members: true})
	if err != nil {
		return err
	}
	results := report.AcceptanceOf(k, incidents)
	switch {
	case f.asCSV:
		err = results.WriteCSV(cmd.OutOrStdout())
	case f.asJSON:
		err = printJSON(cmd.OutOrStdout(), results)
	default:
		render.Acceptance(forPeople(cmd), results)
	}
	if err == nil && results.Count(report.Accepted) < len(results.Nodes) {
		return errReported
	}
	return err
}
