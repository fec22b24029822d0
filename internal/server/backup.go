package server

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/store/backup"
	"github.com/nodemend/nodemend/internal/store/migrate"
)

// migrationBackup, in data_dir, is the store as it was before its migration.
const migrationBackup = "before-format-2.backup"

// migrateStore needs the lease.
func (s *Server) migrateStore(ctx context.Context) error {
	return migrate.Store(ctx, s.store, s.saveMigrationBackup, s.log)
}

func (s *Server) saveMigrationBackup(ctx context.Context) error {
	if err := os.MkdirAll(s.config.DataDir, 0o700); err != nil {
		return fmt.Errorf("the backup that comes first needs a data_dir that can be written: %w", err)
	}
	path := filepath.Join(s.config.DataDir, migrationBackup)
	take := func(w io.Writer) error { return s.writeBackup(ctx, w) }
	if _, err := backup.Save(path, take, func(backup.Contents) error { return nil }); err != nil {
		return fmt.Errorf("the backup that comes first: %w", err)
	}
	s.log.Info().Str("file", path).Msg("saved a backup of the store as it was before the migration")
	return nil
}

func (s *Server) writeBackup(ctx context.Context, w io.Writer) error {
	return backup.Write(ctx, s.store, w)
}

// Backup reads the configuration's store itself, for when no server does.
func Backup(ctx context.Context, c *config.Config, w io.Writer, log zerolog.Logger) error {
	options, err := StoreOptions(c, log)
	if err != nil {
		return err
	}
	return backup.WriteOffline(ctx, options, w)
}

// Restored is what a restore has put into the store.
type Restored struct {
	backup.Contents
	// Suspended are the tokens that were in use when the backup was taken.
	Suspended []people.Token
}

// Restore fills the configuration's store, which must be empty. Nobody can tell what has happened since the backup,
// so nodemend starts from it paused, and with people's tokens suspended.
func Restore(ctx context.Context, c *config.Config, file io.ReadSeeker, log zerolog.Logger) (r Restored, err error) {
	options, err := StoreOptions(c, log)
	if err != nil {
		return r, err
	}
	r.Contents, err = backup.Restore(ctx, options, file, func(contents *backup.Contents) error {
		notes, err := notesWithLoss(*contents)
		if err != nil {
			return err
		}
		if contents.Notes, err = core.MarkRestored(notes, contents.TakenAt, time.Now()); err != nil {
			return err
		}
		r.Suspended, err = suspendTokens(contents)
		return err
	})
	return r, err
}

func suspendTokens(contents *backup.Contents) ([]people.Token, error) {
	var tokens people.Tokens
	if err := tokens.Restore(contents.Tokens); err != nil {
		return nil, err
	}
	suspended := tokens.Suspend()
	record, err := tokens.Record()
	contents.Tokens = record.Data
	return suspended, err
}

// LossesIn lists what the store had lost when the backup was taken, unless a person had dealt with that.
func LossesIn(contents backup.Contents) ([]core.Loss, error) {
	notes, err := notesWithLoss(contents)
	if err != nil {
		return nil, err
	}
	return core.StoredLosses(notes, time.Now())
}

func notesWithLoss(contents backup.Contents) ([]byte, error) {
	if contents.Loss.What == "" {
		return contents.Notes, nil
	}
	return core.MarkLost(contents.Notes, core.Loss{What: contents.Loss.What, State: contents.Loss.State, FoundAt: time.Now()})
}
