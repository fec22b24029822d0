package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

func pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause [NODES] --reason TEXT", Short: "Stop new actions and load tests: everywhere, or for some nodes or playbooks", SuggestFor: []string{"stop", "silence"},
		Example: "  nodemend pause --reason 'fabric upgrade' --for 2h\n  nodemend pause 'gpu-[1-18]' --reason recabling\n" +
			"  nodemend pause --playbook thermal --reason 'cooling work' --until 2026-01-31T08:00:00Z",
	}
}

func unpauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unpause [NODES]", Short: "End the whole cluster's pause, or that of some nodes or playbooks", SuggestFor: []string{"resume"},
		Example: "  nodemend unpause\n  nodemend unpause gpu-7\n  nodemend unpause --playbook thermal\n  nodemend unpause --all",
	}
}

func addPauseFlags(cmd *cobra.Command, order *core.Order) {
	flags := cmd.Flags()
	flags.StringSliceVar(&order.Playbooks, "playbook", nil, "only these playbooks")
	var length, until string
	if order.Verb == core.OrderUnpause {
		flags.BoolVar(&order.All, "all", false, "end every pause")
	} else {
		flags.StringVar(&length, "for", "", "end by itself after this long, such as 30m, 2h or 1d")
		flags.StringVar(&until, "until", "", "end by itself at this RFC 3339 time")
		cmd.MarkFlagsMutuallyExclusive("for", "until")
	}
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		// A script's empty variable must not widen the order to the whole cluster.
		if (flags.Changed("playbook") && (len(order.Playbooks) == 0 || slices.Contains(order.Playbooks, ""))) || (flags.Changed("rack") && order.Rack == "") {
			return errors.New("--playbook and --rack need a name; leave them out for the whole cluster")
		}
		switch {
		case flags.Changed("for"):
			d, err := yamlfile.ParseDuration(length)
			if err != nil {
				return fmt.Errorf("--for: %w", err)
			}
			order.Until = time.Now().Add(d)
		case flags.Changed("until"):
			if order.Until, err = time.Parse(time.RFC3339, until); err != nil {
				return fmt.Errorf("--until is %.40q; write a time with its zone, such as 2026-01-31T08:00:00Z", until)
			}
		}
		return nil
	}
}
