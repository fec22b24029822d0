package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/storage"
)

func storageCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify", Short: "Prove that the shared storage works on login nodes, on workers and in a job", Args: arguments(0, 0),
		Long: "Check the claims, each mount of checks.yaml on the login nodes, the workers and through srun, and that a file\n" +
			"written on one of them can be read on the others. The exit status is 0 only if every check passes.",
		Example: "  nodemend storage verify\n  nodemend storage verify --nodes 'gpu-[1-8]' --json",
	}
	var o storage.VerifyOptions
	cmd.Flags().StringVar(&o.Nodes, "nodes", "", "the workers to check, as a hostlist (default all that are up)")
	cmd.Flags().BoolVar(&o.NoSrun, "no-srun", false, "start no job")
	cmd.Flags().DurationVar(&o.Timeout, "timeout", storage.DefaultTimeout, "how long the checks may take")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with a row for each node")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := s.verifyStorage(cmd.Context(), o)
		switch {
		case err != nil:
		case *asJSON:
			err = printJSON(cmd.OutOrStdout(), report)
		default:
			render.Verification(cmd.OutOrStdout(), report)
		}
		if err == nil && report.Verdict != step.Pass {
			return errReported
		}
		return err
	}
	return withSubcommands(&cobra.Command{Use: "storage", Short: "Verify the shared storage"}, cmd)
}

// verifyStorage needs the server only for agents, which nothing else can call.
func (s *site) verifyStorage(ctx context.Context, o storage.VerifyOptions) (storage.Report, error) {
	if err := o.Check(); err != nil {
		return storage.Report{}, err
	}
	c, err := s.config()
	if err != nil {
		return storage.Report{}, err
	}
	if c.Transport == config.TransportAgent && c.Kubernetes == nil {
		client, err := s.client()
		if err != nil {
			return storage.Report{}, err
		}
		return client.VerifyStorage(ctx, o)
	}
	policy, err := server.SitePolicy(c)
	if err != nil {
		return storage.Report{}, err
	}
	responders, err := server.NewResponders(c)
	if err != nil {
		return storage.Report{}, err
	}
	return server.StorageVerifier(c, responders, policy.Checks)(ctx, o)
}
