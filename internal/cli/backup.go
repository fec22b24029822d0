package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/store/backup"
)

const afterRestore = `nodemend will start paused, since it cannot know what was done after the backup. Then:
  1. nodemend status      # nodes that it drained since are listed as having no incident
  2. nodemend incidents   # cancel each that has been dealt with since, or it may be rebooted or reported again
  3. nodemend unpause     # the limits do not count what was done since
If nothing has run since the backup, only the last is needed.`

func backupCommand(s *site) *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Write the whole store to one file, whether or not nodemend is running", Args: arguments(1, 1),
		Example: "  nodemend backup /var/backups/nodemend.backup\n  nodemend backup - | ssh vault 'cat > nodemend.backup'",
		RunE: func(cmd *cobra.Command, args []string) error {
			take := func(w io.Writer) error { return s.backup(cmd, w) }
			if args[0] == standardStream {
				if isTerminal(os.Stdout) {
					return errors.New("a backup is not text; name a file, or redirect it")
				}
				contents, err := backup.Copy(os.Stdout, take)
				if err != nil {
					return err
				}
				return warnOfLosses(cmd, contents)
			}
			contents, err := backup.Save(args[0], take, func(c backup.Contents) error { return keepEarlierBackup(args[0], c) })
			if err != nil {
				return err
			}
			cmd.Printf("%s holds %s\n", args[0], describeBackup(contents))
			return warnOfLosses(cmd, contents)
		},
	}
}

// backup asks the server, and reads the store itself if none answers.
func (s *site) backup(cmd *cobra.Command, w io.Writer) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	unanswered := client.Backup(cmd.Context(), w)
	if !errors.Is(unanswered, api.ErrNoAnswer) && !errors.Is(unanswered, api.ErrUnproven) {
		return unanswered
	}
	c, err := s.config()
	if err != nil {
		return err
	}
	if err := server.Backup(cmd.Context(), c, w, newLogger(os.Stderr, "warn", false)); err != nil {
		return fmt.Errorf("%w\nand before that: %w", err, unanswered)
	}
	return nil
}

// keepEarlierBackup stops a nightly backup from replacing the only copy of what the store has lost.
func keepEarlierBackup(path string, contents backup.Contents) error {
	losses, err := server.LossesIn(contents)
	if err != nil {
		return err
	}
	if earlier, err := os.Stat(path); err == nil && earlier.Size() > 0 {
		for _, loss := range losses {
			if loss.State {
				return fmt.Errorf("the store has lost state that %s may still hold, so that file is not replaced; name another: %s", path, loss.What)
			}
		}
	}
	return nil
}

func warnOfLosses(cmd *cobra.Command, contents backup.Contents) error {
	losses, err := server.LossesIn(contents)
	for _, loss := range losses {
		cmd.PrintErrf("warning: the store had lost something before this backup: %s\n", loss.What)
	}
	return err
}

func describeBackup(c backup.Contents) string {
	return fmt.Sprintf("%s and %s of events (%d unread), as of %s", text.Count(c.Incidents, "incident"), text.Count(c.Events, "message"), c.Unread, text.Time(c.TakenAt))
}

func restoreCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Fill an empty store from a backup; nodemend then starts paused", Args: arguments(1, 1),
		Example: "  nodemend restore /var/backups/nodemend.backup\n  nodemend restore --check /var/backups/nodemend.backup",
	}
	check := cmd.Flags().Bool("check", false, "only check the file, and say what it holds")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := openRewindable(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if *check {
			contents, err := backup.Read(file)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			cmd.Printf("%s is whole, and holds %s\n", args[0], describeBackup(contents))
			return warnOfLosses(cmd, contents)
		}
		c, err := s.config()
		if err != nil {
			return err
		}
		restored, err := server.Restore(cmd.Context(), c, file, newLogger(os.Stderr, "warn", false))
		if err != nil {
			return fmt.Errorf("%s is not restored: %w", args[0], err)
		}
		cmd.Printf("restored %s\n%s\n", describeBackup(restored.Contents), afterRestore)
		tellOfLogins(cmd, restored.Suspended, c.RevokedAgents())
		return warnOfLosses(cmd, restored.Contents)
	}
	return cmd
}

// tellOfLogins says who can log in after a restore. revokedAgents is "" if agents have no credentials.
func tellOfLogins(cmd *cobra.Command, suspended []people.Token, revokedAgents string) {
	if len(suspended) > 0 {
		cmd.Println("\nThese tokens are suspended, since any of them may have been revoked after the backup:")
		render.Tokens(cmd.OutOrStdout(), suspended)
		cmd.Println("With the shared token, let in those that were not: nodemend token resume NAMES")
	}
	if _, err := os.Stat(revokedAgents); revokedAgents != "" && err != nil {
		cmd.Printf("\nA backup does not say which agents' credentials are revoked. If you have ever revoked one, put back %s.\n", revokedAgents)
	}
}

// openRewindable copies a pipe to a file with no name, since a backup is read twice.
func openRewindable(path string) (source *os.File, err error) {
	source = os.Stdin
	if path != standardStream {
		if source, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	if _, err := source.Seek(0, io.SeekStart); err == nil {
		return source, nil
	}
	defer source.Close()
	file, err := os.CreateTemp("", "nodemend-restore")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if _, err = io.Copy(file, source); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("read the backup: %w", err)
	}
	return file, nil
}
