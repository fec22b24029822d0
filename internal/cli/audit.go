package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/server/api"
)

func auditCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "List who ordered what, and who was refused", Args: arguments(0, 0),
		Example: "  nodemend audit\n  nodemend audit --by ada --since 30d --json",
	}
	by := cmd.Flags().String("by", "", "only this person's")
	since := cmd.Flags().String("since", report.DefaultSince, "the start: a length of time before now, a date in UTC, or an RFC 3339 time")
	until := cmd.Flags().String("until", "", "the end, written likewise (default now)")
	return reading(s, cmd, func(ctx context.Context, client *api.Client, _ []string) ([]people.Entry, error) {
		return client.Audit(ctx, *by, *since, *until)
	}, render.Audit)
}
