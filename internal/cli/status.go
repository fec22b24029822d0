package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/server/api"
)

func statusCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show what needs a person, and how much of each limit is used", Args: arguments(0, 0),
		Example: "  nodemend status\n  nodemend status --exit-code >/dev/null || echo 'look at nodemend'",
	}
	exitCode := cmd.Flags().Bool("exit-code", false, "exit 2 if something needs a person, and 3 if a link is down or the policy is broken")
	var latest view.Status
	reading(s, cmd,
		func(ctx context.Context, client *api.Client, _ []string) (_ view.Status, err error) {
			latest, err = client.Status(ctx)
			return latest, err
		},
		func(w io.Writer, status view.Status) { render.Status(w, status, time.Now()) })
	cmd.PostRunE = func(*cobra.Command, []string) error {
		switch {
		case !*exitCode:
		case latest.PolicyError != "" || slices.ContainsFunc(latest.Links, func(l view.Link) bool { return !l.Up }):
			return errDegraded
		case slices.ContainsFunc(latest.Campaigns, func(v campaign.View) bool { return v.State == campaign.Stopped }):
			return errFound
		case len(latest.NeedsPerson)+len(latest.Unreserved()) > 0 || slices.ContainsFunc(latest.Held, func(h view.Held) bool { return !h.Planned() }):
			return errFound
		}
		return nil
	}
	return cmd
}
