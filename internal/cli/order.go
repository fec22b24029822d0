package cli

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/step"
)

func orderCommands(s *site) []*cobra.Command {
	return []*cobra.Command{
		orderCommand(s, &cobra.Command{
			Use: "approve NODES", Short: "Let the action that waits go ahead, once", Args: cobra.ArbitraryArgs,
			Example: "  nodemend approve gpu-17                       # it asked for an approval\n" +
				"  nodemend approve 'gpu-[1-4]' --action drain   # past a limit",
		}),
		orderCommand(s, &cobra.Command{
			Use: "retry NODES", Short: "Take up an incident that has stopped, starting with its checks, or hand over a drained node",
			Example: "  nodemend retry gpu-17 --reason 'cable reseated'",
		}),
		orderCommand(s, &cobra.Command{
			Use: "cancel NODES", Short: "End an incident, and leave the node as it is",
			Example: "  nodemend cancel gpu-17 --reason 'I am on it'\n  nodemend cancel --rack r7\n  nodemend cancel 'gpu-[1-4]' --maintenance",
		}),
		orderCommand(s, pauseCommand()),
		orderCommand(s, unpauseCommand()),
	}
}

func handCommands(s *site) []*cobra.Command {
	return []*cobra.Command{
		orderCommand(s, &cobra.Command{
			Use: "drain NODES", Short: "Drain nodes until undrain, or plan their maintenance",
			Example: "  nodemend drain 'gpu-[1-4]' --reason 'cable swap'\n  nodemend drain --rack r7 --dry-run\n" +
				"  nodemend drain 'gpu-[1-4]' --at 'tomorrow 08:00' --for 2h --reason 'new firmware'",
		}),
		orderCommand(s, &cobra.Command{
			Use: "undrain NODES", Short: "Check nodes, and return those that pass", SuggestFor: []string{"resume"},
			Example: "  nodemend undrain 'gpu-[1-4]' --wait\n  nodemend undrain gpu-17 --force   # with no checks",
		}),
		orderCommand(s, &cobra.Command{
			Use: "reboot NODES", Short: "Drain nodes, wait for their jobs, reboot, check and return them",
			Example: "  nodemend reboot gpu-17 --wait\n  nodemend reboot 'gpu-[1-64]' --max 8   # in turn, as a campaign\n  nodemend reboot --rack r7 --reason 'new driver' --dry-run",
		}),
		orderCommand(s, runCommand()),
		orderCommand(s, &cobra.Command{
			Use: "replace NODES", Short: "Drain nodes and report them to the cloud, or say that their repair is done",
			Example: "  nodemend replace gpu-17 --category NvLink\n  nodemend replace --done gpu-17 --wait",
		}),
	}
}

func orderCommand(s *site, cmd *cobra.Command) *cobra.Command {
	order := core.Order{Verb: cmd.Name()}
	cmd.Flags().StringVar(&order.Reason, "reason", "", "why, for the timeline")
	cmd.ValidArgsFunction = s.completeIncidents("open")
	pausing := core.Pausing(order.Verb)
	if pausing || order.ByHand() {
		cmd.ValidArgsFunction = s.fromServer(nodeNames)
	}
	switch order.Verb {
	case core.OrderPause, core.OrderUnpause:
		addPauseFlags(cmd, &order)
	case core.OrderApprove:
		cmd.Flags().StringVar(&order.Action, "action", "", "the action to approve; needed to go past a limit")
	case core.OrderUndrain:
		cmd.Flags().BoolVar(&order.Force, "force", false, "skip the checks")
	case core.OrderReplace:
		cmd.Flags().StringVar(&order.Category, "category", "", "the report's category (default "+step.DefaultCategory+")")
		cmd.Flags().BoolVar(&order.Done, "done", false, "the repair is over: check the nodes, and return those that pass")
	}
	addMaintenanceFlags(cmd, &order)
	cmd.Flags().StringVar(&order.Rack, "rack", "", "a rack, in place of NODES")
	completeFlag(cmd, "category", cobra.FixedCompletions(step.ReportCategories(), cobra.ShellCompDirectiveNoFileComp))
	s.completeSharedFlags(cmd)
	wait := false
	if order.ByHand() {
		cmd.Flags().BoolVar(&order.DryRun, "dry-run", false, "say what would happen, with the gate's decisions, and change nothing")
		cmd.Flags().BoolVar(&wait, "wait", false, "show progress until it is done; exit 1 if it needs a person")
	}
	makeCampaign := addCampaignFlags(cmd, &order)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var playbook string
		if order.Verb == core.OrderRun {
			if err := arguments(1, -1)(cmd, args); err != nil {
				return err
			}
			playbook, args = args[0], args[1:]
		}
		if pausing && len(args) == 1 && strings.EqualFold(args[0], "all") {
			return errors.New("nothing was changed: for the whole cluster, name no node; nodemend unpause --all ends every pause")
		}
		if len(args) > 0 {
			if order.Nodes, err = nodesIn(args); err != nil {
				return err
			}
		}
		if err := makeCampaign(playbook); err != nil {
			return err
		}
		if err := order.Validate(); err != nil {
			return err
		}
		return send(cmd, s, order, wait)
	}
	return cmd
}

func send(cmd *cobra.Command, s *site, order core.Order, wait bool) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	reply, err := give(cmd, client, order)
	if err != nil {
		return err
	}
	failed := len(reply.Refused) > 0
	if wait && reply.Campaign != "" {
		end, err := followCampaign(cmd, client, reply.Campaign)
		if err != nil {
			return err
		}
		failed = failed || !end.Succeeded()
	}
	if wait {
		if err := follow(cmd, client, order, reply.Incidents); err != nil {
			return err
		}
	}
	if failed {
		return errReported
	}
	return nil
}

// give sends the order, and prints the reply.
func give(cmd *cobra.Command, client *api.Client, order core.Order) (core.Reply, error) {
	order.By = whoAsks()
	reply, err := client.Order(cmd.Context(), order)
	for _, line := range reply.Done {
		cmd.Println(text.Printable(line))
	}
	for _, line := range reply.Refused {
		cmd.PrintErrln(text.Printable(line))
	}
	return reply, err
}

// whoAsks is the name that goes with the shared token, and proves nothing. A token of one's own overrides it.
func whoAsks() string {
	if name := cmp.Or(os.Getenv("NODEMEND_USER"), os.Getenv("SUDO_USER")); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}
