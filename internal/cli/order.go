package cli

import (
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/text"
)

func orderCommands(s *site) []*cobra.Command {
	return []*cobra.Command{
		orderCommand(s, &cobra.Command{
			Use: "approve NODES", Short: "Let the action that waits go ahead, once", Args: arguments(1, -1),
			Example: "  nodemend approve gpu-17                       # it asked for an approval\n" +
				"  nodemend approve 'gpu-[1-4]' --action drain   # past a limit",
		}),
		orderCommand(s, &cobra.Command{Use: "retry NODES", Short: "Take up an incident that has stopped, starting with its checks", Args: arguments(1, -1)}),
		orderCommand(s, &cobra.Command{Use: "cancel NODES", Short: "End an incident, and leave the node as it is", Args: arguments(1, -1)}),
		orderCommand(s, &cobra.Command{Use: "pause --reason TEXT", Short: "Stop every new action and load test", Args: arguments(0, 0)}),
		orderCommand(s, &cobra.Command{Use: "unpause", Short: "End a pause", Args: arguments(0, 0)}),
	}
}

func orderCommand(s *site, cmd *cobra.Command) *cobra.Command {
	order := core.Order{Verb: cmd.Name()}
	cmd.Flags().StringVar(&order.Reason, "reason", "", "why, for the timeline")
	if order.Verb == core.OrderApprove {
		cmd.Flags().StringVar(&order.Action, "action", "", "the action to approve; needed to go past a limit")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			if order.Nodes, err = cluster.Expand(strings.Join(args, ",")); err != nil {
				return err
			}
		}
		if err := order.Validate(); err != nil {
			return err
		}
		return send(cmd, s, order)
	}
	return cmd
}

func send(cmd *cobra.Command, s *site, order core.Order) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	order.By = whoAsks()
	reply, err := client.Order(cmd.Context(), order)
	if err != nil {
		return err
	}
	for _, line := range reply.Done {
		cmd.Println(text.Printable(line))
	}
	for _, line := range reply.Refused {
		cmd.PrintErrln(text.Printable(line))
	}
	if len(reply.Refused) > 0 {
		return errReported
	}
	return nil
}

func whoAsks() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}
