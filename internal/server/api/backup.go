package api

import (
	"context"
	"io"
	"net/http"
)

const backupPath = "/api/v1/backup"

// Backuper writes the whole store.
type Backuper func(ctx context.Context, w io.Writer) error

func (backup Backuper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serveDownload(w, r, "application/gzip", backup)
}

// Backup copies the store to w. After an error, what was written is not the whole of it.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.download(ctx, w, "backup", backupPath)
}
