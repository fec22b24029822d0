package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/server/api"
)

func tokenCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "token", Short: "Give each person a login of their own",
		Long: "Give each person a login of their own. These commands need the running server, and the shared token in auth.operator_token_file.\n" +
			"A person's commands read their token from the file that $" + api.TokenFileVariable + " names.",
		Example: "  nodemend token add ada --role operator > ada.token\n  nodemend token revoke ada",
	}
	return withSubcommands(cmd, addTokenCommand(s), revokeTokenCommand(s), resumeTokenCommand(s), listTokensCommand(s))
}

func addTokenCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME --role ROLE", Short: "Print a new token, which is never shown again", Args: arguments(1, 1),
		Example: "  (umask 077; nodemend token add ada --role operator > ada.token)",
	}
	role := cmd.Flags().String("role", string(people.Reader), "reader, or operator to give orders too")
	completeFlag(cmd, "role", cobra.FixedCompletions([]string{string(people.Reader), string(people.Operator)}, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := s.client()
		if err != nil {
			return err
		}
		token, err := client.AddToken(cmd.Context(), whoAsks(), args[0], people.Role(*role))
		if err == nil {
			cmd.Println(token)
		}
		return err
	}
	return cmd
}

func revokeTokenCommand(s *site) *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Short: "End a person's token at once", Args: arguments(1, 1), Example: "  nodemend token revoke ada",
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := s.client()
			if err == nil {
				err = client.RevokeToken(cmd.Context(), whoAsks(), args[0])
			}
			if err == nil {
				cmd.Printf("the token of %s is revoked\n", args[0])
			}
			return err
		},
	}
}

func resumeTokenCommand(s *site) *cobra.Command {
	return &cobra.Command{
		Use: "resume NAMES", Short: "Let in tokens that a restore has suspended", Args: arguments(1, -1), Example: "  nodemend token resume ada bo",
		RunE: func(cmd *cobra.Command, names []string) error {
			client, err := s.client()
			if err != nil {
				return err
			}
			for _, name := range names {
				if err := client.ResumeToken(cmd.Context(), whoAsks(), name); err != nil {
					return err
				}
				cmd.Printf("the token of %s works again\n", name)
			}
			return nil
		},
	}
}

func listTokensCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the names and roles that have a token", Args: arguments(0, 0), Example: "  nodemend token list"}
	return reading(s, cmd, func(ctx context.Context, client *api.Client, _ []string) ([]people.Token, error) {
		return client.Tokens(ctx)
	}, render.Tokens)
}
