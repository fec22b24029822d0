package server

import (
	"context"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/store"
)

// Backup reads the configuration's store itself, for when no server does.
func Backup(ctx context.Context, c *config.Config, w io.Writer, log zerolog.Logger) error {
	options, err := storeOptions(c, log)
	if err != nil {
		return err
	}
	return store.BackupAt(ctx, options, w)
}

// Restore fills the configuration's store, which must be empty, so that nodemend starts from it paused.
func Restore(ctx context.Context, c *config.Config, backup io.ReadSeeker, log zerolog.Logger) (store.Contents, error) {
	options, err := storeOptions(c, log)
	if err != nil {
		return store.Contents{}, err
	}
	return store.Restore(ctx, options, backup, func(contents store.Contents, notes []byte) ([]byte, error) {
		notes, err := withLoss(contents, notes)
		if err != nil {
			return nil, err
		}
		return core.MarkRestored(notes, contents.TakenAt, time.Now())
	})
}

// LossesIn lists what the store had lost when the backup was taken, unless a person had dealt with that.
func LossesIn(contents store.Contents) ([]core.Loss, error) {
	notes, err := withLoss(contents, contents.Notes())
	if err != nil {
		return nil, err
	}
	return core.StoredLosses(notes, time.Now())
}

func withLoss(contents store.Contents, notes []byte) ([]byte, error) {
	if contents.Loss.What == "" {
		return notes, nil
	}
	return core.MarkLost(notes, core.Loss{What: contents.Loss.What, State: contents.Loss.State, FoundAt: time.Now()})
}
