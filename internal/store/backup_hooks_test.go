package store_test

import (
	"context"
	"io"

	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/backup"
)

func init() {
	store.WriteBackup = backup.Write
	store.WriteOffline = backup.WriteOffline
	store.RestoreBackup = func(ctx context.Context, opts store.Options, file io.ReadSeeker) (int, store.Loss, error) {
		contents, err := backup.Restore(ctx, opts, file, nil)
		return contents.Events, contents.Loss, err
	}
	store.ReadBackup = func(file io.Reader) (int, store.Loss, error) {
		contents, err := backup.Read(file)
		return contents.Events, contents.Loss, err
	}
}
