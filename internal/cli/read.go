package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/server/api"
)

// reading makes a command fetch something from the server, and print it for people or as JSON.
func reading[T any](s *site, cmd *cobra.Command, fetch func(context.Context, *api.Client, []string) (T, error), write func(io.Writer, T)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return show(s, cmd, *asJSON, func(client *api.Client) (T, error) { return fetch(cmd.Context(), client, args) }, write)
	}
	return cmd
}

func show[T any](s *site, cmd *cobra.Command, asJSON bool, fetch func(*api.Client) (T, error), write func(io.Writer, T)) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	value, err := fetch(client)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), value)
	}
	write(forPeople(cmd), value)
	return nil
}
