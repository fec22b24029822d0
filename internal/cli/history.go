package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/server/api"
)

func historyCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "history NODE|HOST|GPU", Short: "List the faults of a node and its hardware, under whatever name", Args: arguments(1, 1),
		Example: "  nodemend history gpu-17\n  nodemend history GGBB90904476    # a physical host\n" +
			"  nodemend history reset gpu-17 --reason 'new baseboard'",
		ValidArgsFunction: s.completeIncidents("all"),
	}
	cmd.AddCommand(resetHistoryCommand(s), exportCommand(s))
	return reading(s, cmd,
		func(ctx context.Context, client *api.Client, args []string) (inventory.Record, error) {
			if strings.Trim(args[0], ". ") == "" {
				return inventory.Record{}, fmt.Errorf("%q is not the name of a node, a host or a GPU", args[0])
			}
			return client.History(ctx, args[0])
		},
		render.History)
}

func resetHistoryCommand(s *site) *cobra.Command {
	order := core.Order{Verb: core.OrderResetHistory}
	cmd := &cobra.Command{
		Use: "reset NODES|HOSTS|GPUS", Short: "Hide the faults so far from rules and the gate; the incidents stay", Args: cobra.MinimumNArgs(1),
		Example: "  nodemend history reset gpu-17 --reason 'new baseboard'",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if order.Nodes, err = nodesIn(args); err != nil {
				return err
			}
			return send(cmd, s, order, false)
		},
	}
	cmd.Flags().StringVar(&order.Reason, "reason", "", "why, for the record")
	return cmd
}
