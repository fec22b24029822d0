package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/api"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/show"
)

// reading makes a command fetch something from the server, and print it for people or as JSON.
func reading[T any](s *site, cmd *cobra.Command, fetch func(context.Context, *api.Client, []string) (T, error), write func(io.Writer, T)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := s.client()
		if err != nil {
			return err
		}
		value, err := fetch(cmd.Context(), client, args)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), value)
		}
		write(cmd.OutOrStdout(), value)
		return nil
	}
	return cmd
}

func statusCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show what needs a person, and how much of each limit is used", Args: arguments(0, 0)}
	return reading(s, cmd,
		func(ctx context.Context, client *api.Client, _ []string) (controller.Status, error) {
			return client.Status(ctx)
		},
		func(w io.Writer, status controller.Status) { show.Status(w, status, time.Now()) })
}

func incidentsCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{Use: "incidents", Short: "List the open incidents", Args: arguments(0, 0)}
	state := cmd.Flags().String("state", "open", "open, all, or one state, such as attention or closed")
	members := cmd.Flags().Bool("members", false, "also list the nodes' incidents that are part of another")
	return reading(s, cmd,
		func(ctx context.Context, client *api.Client, _ []string) (controller.Page, error) {
			incidents, err := client.Incidents(ctx, *state, *members)
			return controller.Page{Incidents: incidents}, err
		},
		func(w io.Writer, page controller.Page) { show.Incidents(w, page.Incidents, time.Now()) })
}

func explainCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain NODE", Short: "Tell the story of a node's latest incident", Args: arguments(0, 1),
		Example: "  nodemend explain gpu-17\n  nodemend explain 20260105-42    # an earlier incident, by its id\n  nodemend explain --rack r7",
	}
	rack := cmd.Flags().String("rack", "", "a rack's latest incident")
	full := cmd.Flags().Bool("full", false, "show all of the evidence")
	return reading(s, cmd,
		func(ctx context.Context, client *api.Client, args []string) (controller.Account, error) {
			if *rack != "" {
				args = append(args, bus.Incident{Scope: bus.ScopeRack, Rack: *rack}.Target())
			}
			if len(args) != 1 {
				return controller.Account{}, errors.New("usage: nodemend explain NODE, or nodemend explain --rack RACK")
			}
			return client.Explain(ctx, args[0])
		},
		func(w io.Writer, account controller.Account) { show.Account(w, account, *full) })
}
