package feed

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/wholefile"
)

// Mark is a file with the time up to which every change has been delivered. The empty one keeps nothing.
type Mark string

// Read reports false if there is no mark, or it cannot be read.
func (m Mark) Read() (time.Time, bool) {
	data, err := os.ReadFile(string(m))
	if err != nil {
		return time.Time{}, false
	}
	at, err := time.Parse(time.RFC3339Nano, strings.TrimSpace(string(data)))
	return at, err == nil
}

// Write leaves the old mark or the new one, wherever nodemend is killed.
func (m Mark) Write(at time.Time) error {
	if m == "" {
		return nil
	}
	return wholefile.WritePrivate(string(m), []byte(at.Format(time.RFC3339Nano)+"\n"))
}

// catchUp gathers the news that the last run did not deliver.
func (f *Feed) catchUp(ctx context.Context) {
	if f.Missed == nil {
		return
	}
	err := f.Missed(ctx, f.Note)
	if err == nil && f.MissedJobs != nil {
		err = f.MissedJobs(ctx, f.NoteJob)
	}
	if ctx.Err() != nil {
		f.Mark = "" // it stays where it is, for the next run
	} else if err != nil {
		f.Log.Warn().Err(err).Msg("some news from before the start cannot be read, and is not told")
	}
}

// moveMark follows a delivery.
func (f *Feed) moveMark() {
	f.mu.Lock()
	at := f.latest
	if !f.fresh.empty() {
		at = f.oldestFresh.Add(-time.Nanosecond)
	}
	f.mu.Unlock()
	if err := f.Mark.Write(at); err != nil {
		f.Log.Warn().Err(err).Msg("the feed cannot note what it has delivered, and may repeat it after a restart")
	}
}
