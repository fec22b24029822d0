package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

func addMaintenanceFlags(cmd *cobra.Command, order *core.Order) {
	switch order.Verb {
	case core.OrderDrain:
		addWindowFlags(cmd, order)
	case core.OrderCancel:
		cmd.Flags().BoolVar(&order.Maintenance, "maintenance", false, "call off the nodes' maintenance, and end no incident")
	case core.OrderApprove:
		cmd.Flags().BoolVar(&order.Maintenance, "maintenance", false, "let the nodes' maintenance be reserved, past the limits")
	}
}

func addWindowFlags(cmd *cobra.Command, order *core.Order) {
	flags := cmd.Flags()
	at := flags.String("at", "now", "plan a maintenance that starts then: 22:00, 'tomorrow 08:00', '2026-01-31 08:00' (local unless a zone follows), or 2h from now")
	length := flags.String("for", "", "check and return the nodes after this long, such as 30m, 2h or 1d")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !flags.Changed("at") && !flags.Changed("for") {
			return nil
		}
		if flags.Changed("wait") {
			return errors.New("--wait does not go with --at or --for; nodemend status shows how a maintenance stands")
		}
		start, err := parseWhen(*at, time.Now())
		if err != nil {
			return fmt.Errorf("--at: %w", err)
		}
		order.Window = &maintenance.Span{Start: start}
		if flags.Changed("for") {
			d, err := yamlfile.ParseDuration(*length)
			if err != nil {
				return fmt.Errorf("--for: %w", err)
			}
			order.Window.End = start.Add(d)
		}
		return nil
	}
}
