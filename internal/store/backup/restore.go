package backup

import (
	"context"
	"errors"
	"io"

	"github.com/nodemend/nodemend/internal/store"
)

// Restore fills an empty store from a backup of any format, which it checks whole before it touches anything.
// amend, which may be nil, can first change the Notes and the Tokens that are stored. See store.Fill for what an error leaves.
func Restore(ctx context.Context, opts store.Options, file io.ReadSeeker, amend func(*Contents) error) (Contents, error) {
	contents, err := Read(file)
	if err != nil {
		return contents, err
	}
	stored := contents
	if amend != nil {
		if err := amend(&stored); err != nil {
			return contents, err
		}
	}
	plan := store.FillPlan{FirstEvent: contents.firstEvent, LastEvent: contents.lastEvent}
	plan.Checkpoint.Cursor = contents.cursor
	plan.Checkpoint.Data = stored.Notes
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return contents, err
	}
	return contents, store.Fill(ctx, opts, plan, func(each func(store.Message) error) error {
		_, end, err := readMigrated(file, func(m store.Message) error {
			if !contents.restores(m) {
				return nil
			}
			if m.Subject == subjectTokens {
				m.Data = stored.Tokens
			}
			return each(m)
		})
		if err == nil && end.SHA256 != contents.sum {
			return errors.New("the backup changed while it was being read")
		}
		return err
	})
}

// restores reports whether a message goes into the restored store. Of STATE that is every change, and the
// latest record of each incident and machine.
func (c Contents) restores(m store.Message) bool {
	switch {
	case m.Format() == 0:
		return false
	case m.Stream != store.StreamState:
		return true
	case c.dropped[m.Incident()]:
		return false
	case store.IsChange(m.Subject):
		return true
	}
	return c.latest[m.Subject] == m.Sequence
}
